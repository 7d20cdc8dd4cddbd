#include "compare/estimate.h"

#include <random>

#include "support/findings.h"
#include "support/testing.h"

namespace stoker::compare {
namespace {

/// Of 400 comparisons of three runs a side that differ by `noise`, the share with this verdict.
double share_called(Verdict verdict, double slowdown, double noise) {
  std::mt19937 random{1};  // NOLINT(*-random-generator-seed): the test must repeat.
  std::normal_distribution<double> logarithm{0, noise};
  int called = 0;
  for (int pair = 0; pair < 400; ++pair) {
    std::vector<Cost> old_runs;
    std::vector<Cost> new_runs;
    for (int run = 0; run < 3; ++run) {
      old_runs.push_back({std::exp(logarithm(random)), noise});
      new_runs.push_back({slowdown * std::exp(logarithm(random)), noise});
    }
    called += estimate(old_runs, new_runs).verdict == verdict ? 1 : 0;
  }
  return called / 400.0;
}

TEST_CASE("estimate: one run a side is given the noise of an unknown machine") {
  const Estimate result = estimate(std::array{Cost{2}}, std::array{Cost{1}});

  CHECK(result.verdict == Verdict::kFaster);
  // Student's t for three degrees of freedom is 3.182.
  CHECK(result.high == testing::about(2 * std::exp(3.182 * 0.05 * std::sqrt(2))));
}

TEST_CASE("estimate: drift within the runs widens the interval") {
  CHECK(estimate(std::array{Cost{1.4}}, std::array{Cost{1}}).verdict == Verdict::kFaster);
  const Estimate drifting = estimate(std::array{Cost{1.4, 0.12}}, std::array{Cost{1, 0.12}});
  CHECK(drifting.verdict == Verdict::kInconclusive);
  CHECK(drifting.runs_needed == 3);
}

TEST_CASE("estimate: false alarms are rare, and a slowdown of 15% is caught") {
  for (const double noise : {0.01, 0.03, 0.05}) {
    CHECK(share_called(Verdict::kSlower, 1, noise) + share_called(Verdict::kFaster, 1, noise) <
          0.1);
    CHECK(share_called(Verdict::kSlower, 1.15, noise) > 0.8);
  }
}

}  // namespace
}  // namespace stoker::compare
