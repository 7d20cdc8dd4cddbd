#include "tune/score.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <numeric>
#include <set>

#include "base/text.h"
#include "devices/kernel_files.h"
#include "import/import.h"
#include "wire/folder.h"

namespace stoker::tune {
namespace {

/// The runs that a submission needs; zero if that is not known.
std::size_t runs_required(std::string_view benchmark) {
  if (benchmark == "unet3d") return 40;
  if (is_one_of(benchmark, {"resnet", "ssd", "retinanet", "maskrcnn", "dlrm"})) return 5;
  if (is_one_of(benchmark, {"gpt3", "llama31_405b", "deepseekv3_671b"})) return 3;
  return is_one_of(benchmark, {"bert", "rnnt", "minigo", "stable_diffusion", "llama2_70b_lora",
                               "gnn", "rgat", "dlrm_dcnv2", "gnmt", "transformer", "ncf",
                               "llama31_8b", "flux1", "gpt_oss_20b"})
             ? 10
             : 0;
}

ScoredRun score_recording(const std::filesystem::path& path, const std::optional<Goal>& goal) {
  ScoredRun run{.path = path.string()};
  std::mutex mutex;
  bool has_metric = false;
  const Source source = import::read({path}, [&](const Rank& rank) {
    const std::optional<Interval> steps = analysis::AnalysedRank{rank, {}}.steps().span();
    const std::scoped_lock lock{mutex};
    if (steps && !goal)
      run.seconds = std::max(run.seconds.value_or(0), seconds_of(steps->length()));
    for (const Counter& counter : rank.counters) {
      if (!steps || !goal || counter.sampled || !goal->pattern.in(counter.name + " 0")) continue;
      has_metric = true;
      const auto met = std::ranges::find_if(
          counter.points, [&](const auto& point) { return goal->is_met_by(point.value); });
      if (met != counter.points.end())
        run.seconds = std::min(run.seconds.value_or(INFINITY), seconds_of(met->at - steps->begin));
    }
  });
  if (goal && !has_metric) {
    throw Error{run.path + " has no metric " + goal->pattern.text(),
                "Record it with stoker.metric(name, value), and give that name to --metric."};
  }
  const bool ended = source.job->duration.has_value();
  const bool succeeded = run.seconds && (goal || source.job->exit_code == 0);
  run.status = succeeded ? "success" : ended ? "aborted" : "incomplete";
  return run;
}

/// It belongs to a folder's logs together.
double common_scaling_factor(const std::vector<ScoredRun>& runs) {
  std::set<std::filesystem::path> folders;
  for (const ScoredRun& run : runs) folders.insert(std::filesystem::path{run.path}.parent_path());
  return folders.size() == 1 && runs.front().benchmark ? scaling_factor_in(*folders.begin()) : 1;
}

std::vector<double> converged(const std::vector<ScoredRun>& runs) {
  std::vector<double> times;
  for (const ScoredRun& run : runs) {
    if (run.status == "success" && run.seconds > 0) times.push_back(*run.seconds);
  }
  std::ranges::sort(times);
  return times;
}

}  // namespace

std::vector<ScoredRun> read_runs(const std::vector<std::filesystem::path>& paths,
                                 const std::optional<Goal>& goal) {
  std::vector<ScoredRun> runs;
  std::set<std::filesystem::path> seen;
  for (const std::filesystem::path& path : paths) {
    const std::vector<std::filesystem::path> logs = mlperf_logs_in(path);
    for (const std::filesystem::path& one : logs.empty() ? compare::runs_at(path) : logs) {
      if (!seen.insert(one.lexically_normal()).second) continue;
      if (wire::is_recording(one)) {
        runs.push_back(score_recording(one, goal));
        continue;
      }
      if (std::filesystem::is_directory(one))
        throw Error{one.string() + " holds no MLPerf log and no recording", "Check the path."};
      if (goal)
        throw Error{one.string() + " is no recording, and has its own target",
                    "Leave --metric and --target out."};
      std::ranges::move(read_mlperf_log(one), std::back_inserter(runs));
    }
  }
  return runs;
}

Score score(std::vector<ScoredRun> runs) {
  Score result{.runs = std::move(runs)};
  const std::size_t count = result.runs.size();
  const std::optional<std::string> benchmark = result.runs.front().benchmark;
  const std::size_t required = runs_required(benchmark.value_or(""));
  const std::size_t dropped = benchmark == "unet3d" && count >= required ? 4 : 1;
  const std::vector<double> times = converged(result.runs);
  if (std::cmp_not_equal(std::ranges::count(result.runs, benchmark, &ScoredRun::benchmark),
                         count)) {
    result.note = "These runs are of different benchmarks, so they have no common result.";
  } else if (count <= 2 * dropped) {
    result.note = "A result needs at least 3 runs, since the fastest and the slowest are dropped.";
  } else if (count - times.size() > dropped) {
    result.note =
        fmt::format("{} runs did not converge, and only {} may be dropped as the slowest.",
                    count - times.size(), dropped);
  } else {
    const auto kept = std::span{times}.subspan(dropped, count - (2 * dropped));
    const double factor = common_scaling_factor(result.runs);
    result.result_seconds =
        factor * std::reduce(kept.begin(), kept.end()) / static_cast<double>(kept.size());
    result.note = fmt::format("The mean of {0} runs without the {1}fastest and the {1}slowest.",
                              count, dropped == 1 ? "" : fmt::format("{} ", dropped));
    if (factor != 1)
      result.note += fmt::format(" It is multiplied by {:g}, as scaling.json says.", factor);
    if (count < required)
      result.note += fmt::format(" A submission of {} needs {}.", *benchmark, required);
  }
  return result;
}

compare::Comparison compare_scores(const std::vector<ScoredRun>& before,
                                   const std::vector<ScoredRun>& after) {
  compare::Comparison comparison{.unit = "run"};
  const auto fill = [&](const std::vector<ScoredRun>& runs, compare::Side& side) {
    std::vector<compare::Cost> costs;
    for (const ScoredRun& run : runs) {
      if (converged({run}).empty()) {
        comparison.warnings.push_back(
            {"not-converged", run.path + " did not converge, and was left out."});
        continue;
      }
      side.runs.push_back({run.path, *run.seconds});
      costs.push_back({*run.seconds});
    }
    if (costs.empty()) throw Error{"no run of one side converged", "See them with: stoker score"};
    return costs;
  };
  const std::vector<compare::Cost> old_costs = fill(before, comparison.before);
  comparison.estimate = compare::estimate(old_costs, fill(after, comparison.after));
  if (before.front().benchmark != after.front().benchmark)
    comparison.warnings.push_back({"mixed-inputs", "The two sides are of different benchmarks."});
  return comparison;
}

}  // namespace stoker::tune
