#include "tune/proof.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace stoker::tune {
namespace {

using Losses = std::span<const double>;

constexpr std::size_t kCurveParts = 8;
constexpr double kLeastTolerance = 0.02;

template <typename Item>
bool begin_alike(const std::vector<Item>& a, const std::vector<Item>& b) {
  const auto [in_a, in_b] = std::ranges::mismatch(a, b);
  return in_a == a.end() || in_b == b.end();
}

std::vector<std::int64_t> sorted(std::vector<std::int64_t> indices) {
  std::ranges::sort(indices);
  return indices;
}

bool has_twins(const std::vector<std::int64_t>& indices) {
  const std::vector<std::int64_t> in_order = sorted(indices);
  return std::ranges::adjacent_find(in_order) != in_order.end();
}

double mean_of(Losses losses) {
  return std::reduce(losses.begin(), losses.end()) / static_cast<double>(losses.size());
}

/// The standard deviation of one step's loss about the curve.
double scatter_of(Losses losses) {
  double squares = 0;
  for (std::size_t i = 1; i < losses.size(); ++i) squares += std::pow(losses[i] - losses[i - 1], 2);
  return std::sqrt(squares / 2 / static_cast<double>(std::max<std::size_t>(losses.size(), 2) - 1));
}

class Prover {
 public:
  Prover(const Evidence& reference, const Evidence& again, const Evidence& changed, Demand demand)
      : reference_(&reference), again_(&again), changed_(&changed), demand_(demand) {}

  Proof result() && {
    if (!numerical_fault(*reference_)) proof_.fault = numerical_fault(*changed_);
    if (changed_->repeated_draws > 0 && reference_->repeated_draws == 0) {
      fail(
          "the data set's random draws repeat across workers or epochs: it has a generator of its "
          "own, which each worker gets a copy of");
    }
    if (reference_->stopped + again_->stopped + changed_->stopped == 0 &&
        demand_ != Demand::kFalling && reference_->turns == again_->turns &&
        changed_->turns != reference_->turns)
      fail(fmt::format("it took {} steps in place of {}", changed_->turns, reference_->turns));
    proof_.same_loss = true;
    for (const auto& [rank, own] : reference_->ranks) {
      if (!changed_->ranks.contains(rank) || !again_->ranks.contains(rank)) {
        fail(fmt::format("rank {} left no evidence", rank));
        continue;
      }
      for (const auto& [key, passes] : own.loaders) check_loader(rank, key, passes);
      check_losses(own.losses, again_->ranks.at(rank).losses, changed_->ranks.at(rank).losses);
    }
    if (proof_.draws_differ) {
      note(
          "The data set's own random draws differ from a bare run's, and with them the loss. "
          "None were seen to repeat.");
    }
    return std::move(proof_);
  }

 private:
  void fail(std::string why) {
    if (!proof_.fault) proof_.fault = std::move(why);
  }

  void note(std::string text) {
    if (std::ranges::count(proof_.notes, text) == 0) proof_.notes.push_back(std::move(text));
  }

  static const Pass* pass_of(const Evidence& evidence, int rank, const std::string& key,
                             std::size_t number) {
    const auto& loaders = evidence.ranks.at(rank).loaders;
    const auto passes = loaders.find(key);
    return passes != loaders.end() && number < passes->second.size() ? &passes->second[number]
                                                                     : nullptr;
  }

  void check_loader(int rank, const std::string& key, const std::vector<Pass>& passes) {
    for (std::size_t number = 0; number < passes.size(); ++number) {
      const Pass* const repeat = pass_of(*again_, rank, key, number);
      const Pass* const changed = pass_of(*changed_, rank, key, number);
      if (repeat == nullptr || changed == nullptr) return;
      const std::string where = fmt::format("in pass {} over {}", number + 1, key);
      check_content(passes[number], *repeat, *changed, where);
      check_indices(passes[number], *repeat, *changed, where);
    }
  }

  void check_content(const Pass& reference, const Pass& repeat, const Pass& changed,
                     const std::string& where) {
    if (demand_ == Demand::kFalling || begin_alike(reference.contents, changed.contents)) return;
    if (reference_->draws > 0) {
      proof_.draws_differ = true;
    } else if (!begin_alike(reference.contents, repeat.contents)) {
      note("The job's batches differ from run to run, so their content could not be compared.");
    } else if (begin_alike(reference.indices, changed.indices)) {
      fail("the same samples have other content " + where +
           ", as when the loop changes a data set that workers hold a copy of");
    }
  }

  void check_indices(const Pass& reference, const Pass& repeat, const Pass& changed,
                     const std::string& where) {
    const bool whole = reference.complete && changed.complete;
    if (whole && demand_ != Demand::kFalling && changed.indices.size() != reference.indices.size())
      return fail(fmt::format("{} samples came in place of {} {}", changed.indices.size(),
                              reference.indices.size(), where));
    if (begin_alike(reference.indices, changed.indices)) return;
    if (!has_twins(reference.indices) && has_twins(changed.indices))
      return fail("samples are repeated " + where);
    if (whole && demand_ != Demand::kFalling &&
        sorted(reference.indices) == sorted(repeat.indices) && !has_twins(reference.indices) &&
        reference_->draws == 0 && sorted(reference.indices) != sorted(changed.indices))
      return fail("samples are lost " + where);
    // Whatever else draws from the generator that shuffles moves the next shuffle on.
    if (proof_.draws_differ || demand_ == Demand::kFalling || demand_ == Demand::kWithinSpread)
      return;
    if (begin_alike(reference.indices, repeat.indices))
      return fail("samples are reordered " + where);
    note("The job shuffles differently in every run, so the order could not be compared.");
  }

  void check_losses(const std::vector<double>& reference, const std::vector<double>& repeat,
                    const std::vector<double>& changed) {
    const std::size_t count = std::min({reference.size(), repeat.size(), changed.size()});
    const bool equal = count > 0 && begin_alike(reference, changed);
    proof_.same_loss = proof_.same_loss && equal;
    if (count == 0) note("The job has no loss that could be compared.");
    if (equal || count == 0 || numerical_fault(*reference_)) return;
    if (demand_ == Demand::kFalling) return check_falling(reference, changed);

    const auto step = std::ranges::mismatch(reference, changed).in1 - reference.begin();
    const bool repeats = begin_alike(reference, repeat);
    if (demand_ == Demand::kBits) {
      return fail(
          fmt::format("it can reorder sums, and the loss is not the same to the bit from "
                      "step {} on; --allow numerics permits that",
                      step));
    }
    if (demand_ == Demand::kBitsIfItCan && repeats && !proof_.draws_differ)
      return fail(fmt::format("the loss differs from step {} on", step));
    if (!repeats) note("The job's loss differs from run to run, so it was held to that spread.");
    check_curve(Losses{reference}.first(count), Losses{repeat}.first(count),
                Losses{changed}.first(count));
  }

  void check_curve(Losses reference, Losses repeat, Losses changed) {
    const std::size_t size = (reference.size() + kCurveParts - 1) / kCurveParts;
    for (std::size_t first = 0; first < reference.size(); first += size) {
      const auto part = [&](Losses all) {
        return all.subspan(first).first(std::min(size, all.size() - first));
      };
      const double usual = mean_of(part(reference));
      // With the steps before, so that a short part has a scatter too.
      const double scatter = scatter_of(
          reference.subspan(first < size ? 0 : first - size)
              .first(std::min(2 * size, reference.size() - (first < size ? 0 : first - size))));
      const double spread = std::max(
          {2 * std::abs(usual - mean_of(part(repeat))), kLeastTolerance * std::abs(usual),
           scatter * std::max(1.0, 4 / std::sqrt(static_cast<double>(part(reference).size())))});
      if (std::abs(mean_of(part(changed)) - usual) <= spread) continue;
      return fail(
          fmt::format("from step {} the loss is {:.4g}, outside the baseline's {:.4g} +- {:.2g}",
                      first, mean_of(part(changed)), usual, spread));
    }
  }

  void check_falling(Losses reference, Losses changed) {
    const auto start = [](Losses all) {
      return all.first((all.size() + kCurveParts - 1) / kCurveParts);
    };
    const auto end = [](Losses all) {
      return all.last((all.size() + kCurveParts - 1) / kCurveParts);
    };
    const double worst = std::max(mean_of(start(reference)), mean_of(start(changed)));
    if (mean_of(end(reference)) < mean_of(start(reference)) &&
        mean_of(end(changed)) > worst + scatter_of(changed))
      return fail(fmt::format("the loss rises, to {:.4g}", mean_of(end(changed))));
    note(fmt::format(
        "Another batch size trains differently: the trial's loss ended at {:.4g}, and the "
        "baseline's at {:.4g}. Adjust the learning rate, or rank by --metric and --target.",
        mean_of(end(changed)), mean_of(end(reference))));
  }

  const Evidence* reference_;
  const Evidence* again_;
  const Evidence* changed_;
  Demand demand_;
  Proof proof_;
};

}  // namespace

Demand demand_for(const changes::Settings& settings, changes::Level allowed) {
  const changes::Level level = changes::level_of(settings);
  if (level == changes::Level::kBatch) return Demand::kFalling;
  if (level == changes::Level::kNumerics) return Demand::kWithinSpread;
  const bool reorders = std::ranges::any_of(settings, [](const auto& entry) {
    return changes::setting_named(entry.first).reorders_sums;
  });
  if (!reorders) return Demand::kBitsIfItCan;
  return allowed == changes::Level::kExact ? Demand::kBits : Demand::kWithinSpread;
}

Proof prove(const Evidence& reference, const Evidence& again, const Evidence& changed,
            Demand demand) {
  return Prover{reference, again, changed, demand}.result();
}

}  // namespace stoker::tune
