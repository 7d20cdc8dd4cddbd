#include "tune/proof.h"

#include <cmath>

#include "base/text.h"
#include "support/testing.h"

namespace stoker::tune {
namespace {

/// Two epochs over four samples, and a loss that falls from 2 with a little scatter.
Evidence usual_evidence() {
  Evidence evidence{.turns = 80};
  RankEvidence& rank = evidence.ranks[0];
  for (int step = 0; step < 80; ++step)
    rank.losses.push_back(2 - (step / 100.0) + (step % 2 * 0.01));
  rank.loaders["train"] = {{"Images", {2, 0, 3, 1}, {11, 12}, true},
                           {"Images", {1, 3, 0, 2}, {13, 14}, true}};
  return evidence;
}

std::string fault_with(const std::function<void(Evidence&, Pass&, std::vector<double>&)>& change,
                       Demand demand = Demand::kBitsIfItCan) {
  Evidence changed = usual_evidence();
  change(changed, changed.ranks[0].loaders["train"][1], changed.ranks[0].losses);
  return prove(usual_evidence(), usual_evidence(), changed, demand).fault.value_or("");
}

TEST_CASE("proof: an equal run passes, to the bit") {
  const Proof proof = prove(usual_evidence(), usual_evidence(), usual_evidence(), Demand::kBits);
  CHECK((!proof.fault && proof.same_loss && proof.notes.empty()));
}

TEST_CASE("proof: equal counts prove nothing") {
  const auto with_indices = [](const std::vector<std::int64_t>& indices) {
    return fault_with([&](Evidence&, Pass& pass, auto&) { pass.indices = indices; });
  };
  CHECK(contains(with_indices({3, 1, 0, 2}), "reordered in pass 2"));
  CHECK(contains(with_indices({1, 3, 3, 2}), "repeated"));
  CHECK(contains(with_indices({1, 3, 7, 2}), "lost"));
  CHECK(contains(with_indices({1, 3, 0}), "3 samples came in place of 4"));
  CHECK(contains(fault_with([](Evidence&, Pass& pass, auto&) { pass.contents[1] = 12; }),
                 "other content"));
  CHECK(contains(fault_with([](Evidence& all, Pass&, auto&) { all.repeated_draws = 1; }),
                 "draws repeat"));
}

TEST_CASE("proof: how far the loss may move depends on what was allowed") {
  const auto moved = [](double by, Demand demand) {
    return fault_with(
        [&](Evidence&, Pass&, std::vector<double>& losses) {
          for (std::size_t i = 40; i < losses.size(); ++i) losses[i] += by;
        },
        demand);
  };
  CHECK(contains(moved(1e-7, Demand::kBits), "--allow numerics"));
  CHECK(moved(1e-7, Demand::kBitsIfItCan) == "the loss differs from step 40 on");
  CHECK(moved(0.01, Demand::kWithinSpread).empty());
  CHECK(contains(moved(0.2, Demand::kWithinSpread), "outside the baseline's"));
  CHECK(moved(0.2, Demand::kFalling).empty());
  CHECK(contains(moved(2, Demand::kFalling), "rises"));
  CHECK(contains(moved(NAN, Demand::kFalling), "not finite in step 40"));
}

TEST_CASE("proof: a scaler that skips most updates is not training") {
  CHECK(numerical_fault({.updates = 50, .skipped = 30}));
  CHECK_FALSE(numerical_fault({.updates = 20, .skipped = 12}));
}

}  // namespace
}  // namespace stoker::tune
