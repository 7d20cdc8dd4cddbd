#include "compare/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace stoker::compare {
namespace {

using Runs = std::vector<MeasuredRun>;
using Parts = std::map<std::string, double> MeasuredRun::*;

constexpr std::size_t kMostMoves = 50;
constexpr std::size_t kFewSteps = 10;

double mean_over(const Runs& runs, const auto& figure) {
  double sum = 0;
  for (const MeasuredRun& run : runs) sum += figure(run);
  return sum / static_cast<double>(runs.size());
}

class Comparer {
 public:
  Comparer(const Runs& before, const Runs& after) : before_(&before), after_(&after) {
    const auto counts = [](const MeasuredRun& run) { return run.samples.has_value(); };
    by_samples_ = std::ranges::all_of(before, counts) && std::ranges::all_of(after, counts);
    amount_ = mean_over(before, [this](const MeasuredRun& run) { return amount_in(run); });
  }

  [[nodiscard]] Comparison result() const {
    Comparison comparison{.estimate = estimate(costs_of(*before_), costs_of(*after_)),
                          .unit = by_samples_ ? "sample" : "step",
                          .before = side_of(*before_),
                          .after = side_of(*after_),
                          .phases = moves(&MeasuredRun::phases),
                          .gpu = moves(&MeasuredRun::gpu),
                          .kernels = moves(&MeasuredRun::kernels),
                          .findings = moves(&MeasuredRun::findings)};
    warn(comparison.warnings);
    return comparison;
  }

 private:
  [[nodiscard]] double amount_in(const MeasuredRun& run) const {
    return by_samples_ ? *run.samples : 1;
  }

  [[nodiscard]] std::vector<Cost> costs_of(const Runs& runs) const {
    std::vector<Cost> costs;
    costs.reserve(runs.size());
    for (const MeasuredRun& run : runs)
      costs.push_back({run.step_seconds / amount_in(run), run.drift});
    return costs;
  }

  [[nodiscard]] Side side_of(const Runs& runs) const {
    Side side{.step_seconds = std::exp(
                  mean_over(runs, [](const auto& run) { return std::log(run.step_seconds); }))};
    for (const MeasuredRun& run : runs)
      side.runs.push_back({run.path, run.step_seconds / amount_in(run)});
    if (by_samples_) {
      side.samples_per_second = std::exp(mean_over(
          runs, [](const auto& run) { return std::log(*run.samples / run.step_seconds); }));
    }
    return side;
  }

  [[nodiscard]] std::vector<Move> moves(Parts parts) const {
    std::map<std::string, Move> by_name;
    for (const auto& [runs, side] :
         {std::pair{before_, &Move::before}, std::pair{after_, &Move::after}}) {
      for (const MeasuredRun& run : *runs) {
        for (const auto& [name, seconds] : run.*parts) {
          std::optional<double>& time = by_name.try_emplace(name, Move{name}).first->second.*side;
          time = time.value_or(0) +
                 (seconds * amount_ / amount_in(run) / static_cast<double>(runs->size()));
        }
      }
    }
    std::vector<Move> all;
    for (auto& [name, move] : by_name) {
      if (move.before > 0 || move.after > 0) all.push_back(std::move(move));
    }
    std::ranges::stable_sort(all, std::greater{},
                             [](const Move& move) { return std::abs(move.change()); });
    all.resize(std::min(all.size(), kMostMoves));
    return all;
  }

  void warn(std::vector<Warning>& warnings) const {
    const MeasuredRun& first = before_->front();
    const MeasuredRun& last = after_->back();
    if (!by_samples_) {
      warnings.push_back({"samples-unknown",
                          "Not every run shows its samples, so steps are compared. That holds only "
                          "if a step has as many samples on both sides."});
    }
    if (first.ranks != last.ranks) {
      warnings.push_back(
          {"ranks-differ", fmt::format("The jobs have {} and {} ranks.", first.ranks, last.ranks)});
    }
    if (first.format != last.format) {
      warnings.push_back(
          {"mixed-inputs",
           "The sides come from different profilers, which slow a job differently."});
    }
    for (const Runs* runs : {before_, after_}) {
      for (const MeasuredRun& run : *runs) {
        if (run.steps < kFewSteps) {
          warnings.push_back({"few-steps", fmt::format("{} has only {}.", run.path,
                                                       counted(run.steps, "steady step"))});
        }
        for (const Warning& own : run.warnings)
          warnings.push_back({own.id, fmt::format("{}: {}", run.path, own.message)});
      }
    }
  }

  const Runs* before_;
  const Runs* after_;
  bool by_samples_;
  double amount_;  // In a step before.
};

}  // namespace

Comparison compare_runs(const std::vector<MeasuredRun>& before,
                        const std::vector<MeasuredRun>& after) {
  return Comparer{before, after}.result();
}

}  // namespace stoker::compare
