#include "tune/score.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

#include "base/text.h"
#include "devices/kernel_files.h"
#include "import/files/byte_stream.h"
#include "import/import.h"
#include "wire/folder.h"

namespace stoker::tune {
namespace {

constexpr std::string_view kLogMark = ":::MLLOG";
constexpr std::size_t kLongestLogLine = 1 << 20;
// A log says what it is long before this.
constexpr std::size_t kBytesToRecognise = 4 << 20;

/// The runs that a submission needs; zero if that is not known.
std::size_t runs_required(std::string_view benchmark) {
  if (benchmark == "unet3d") return 40;
  if (is_one_of(benchmark, {"resnet", "ssd", "retinanet", "maskrcnn", "dlrm"})) return 5;
  if (is_one_of(benchmark, {"gpt3", "llama31_405b"})) return 3;
  return is_one_of(benchmark,
                   {"bert", "rnnt", "minigo", "stable_diffusion", "llama2_70b_lora", "gnn", "rgat"})
             ? 10
             : 0;
}

/// Calls `take(line)` until it returns false.
void read_lines(const std::filesystem::path& file,
                const std::function<bool(std::string_view)>& take) {
  import::ByteStream stream{file};
  std::string text;
  std::vector<char> block(1 << 16);
  while (const std::size_t size = stream.read(block)) {
    text.append(block.data(), size);
    const std::size_t whole = text.size() > kLongestLogLine ? text.size() : text.rfind('\n') + 1;
    for (const std::string_view line : devices::lines_of(std::string_view{text}.substr(0, whole))) {
      if (!take(line)) return;
    }
    text.erase(0, whole);
  }
  take(text);
}

bool is_mlperf_log(const std::filesystem::path& file) {
  bool found = false;
  std::size_t seen = 0;
  if (!std::filesystem::is_regular_file(file)) return false;
  read_lines(file, [&](std::string_view line) {
    found = contains(line, kLogMark);
    seen += line.size() + 1;
    return !found && seen < kBytesToRecognise;
  });
  return found;
}

/// A file may hold several runs, and each rank may repeat a line.
class LogReader {
 public:
  explicit LogReader(std::string path) : path_(std::move(path)) {}

  void add(std::string_view line) {
    const std::string_view text = after(line, kLogMark);
    if (text.empty()) return;
    has_marks_ = true;
    // Other output may follow on the same line.
    const auto event = nlohmann::json::parse(text.substr(0, text.rfind('}') + 1), nullptr, false);
    const auto field = [&](const char* pointer) {
      const nlohmann::json::json_pointer at{pointer};
      return event.is_object() && event.contains(at) ? event.at(at) : nlohmann::json{};
    };
    const nlohmann::json key = field("/key");
    if (key == "submission_benchmark" && field("/value").is_string())
      benchmark_ = field("/value").get<std::string>();
    if (!field("/time_ms").is_number()) return;
    const double seconds = field("/time_ms").get<double>() / 1e3;
    if (key == "init_start" && started_ && seconds > *started_) close("incomplete", std::nullopt);
    if (key == "run_start" && !started_) started_ = seconds;
    if (key == "run_stop" && started_) {
      const nlohmann::json status = field("/metadata/status");
      close(status.is_string() ? ascii_lower(status.get<std::string>()) : "aborted",
            std::round((seconds - *started_) * 1e3) / 1e3);
    }
  }

  std::vector<ScoredRun> finish() && {
    if (!has_marks_) {
      throw Error{
          path_ + " is no MLPerf log: it has no line with :::MLLOG",
          "Give stoker logs of MLPerf Training, saved as plain text, or its own recordings."};
    }
    if (started_ || runs_.empty()) close("incomplete", std::nullopt);
    for (ScoredRun& run : runs_) run.benchmark = run.benchmark ? run.benchmark : benchmark_;
    return std::move(runs_);
  }

 private:
  void close(std::string status, std::optional<double> seconds) {
    runs_.push_back({path_, benchmark_, std::move(status), seconds});
    started_.reset();
  }

  std::string path_;
  bool has_marks_ = false;
  std::optional<std::string> benchmark_;
  std::optional<double> started_;
  std::vector<ScoredRun> runs_;
};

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

std::vector<std::filesystem::path> logs_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> logs;
  if (wire::is_recording(folder)) return logs;
  for (const std::string& name : devices::entries_of(folder)) {
    if (is_mlperf_log(folder / name)) logs.push_back(folder / name);
  }
  std::ranges::sort(logs);
  return logs;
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

bool has_mlperf_logs(const std::filesystem::path& path) {
  return is_mlperf_log(path) || !logs_in(path).empty();
}

std::vector<ScoredRun> read_runs(const std::vector<std::filesystem::path>& paths,
                                 const std::optional<Goal>& goal) {
  std::vector<ScoredRun> runs;
  std::set<std::filesystem::path> seen;
  for (const std::filesystem::path& path : paths) {
    const std::vector<std::filesystem::path> logs = logs_in(path);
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
      LogReader reader{one.string()};
      read_lines(one, [&](std::string_view line) {
        reader.add(line);
        return true;
      });
      std::ranges::move(std::move(reader).finish(), std::back_inserter(runs));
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
    result.result_seconds =
        std::reduce(kept.begin(), kept.end()) / static_cast<double>(kept.size());
    result.note = fmt::format("The mean of {} runs without the {} fastest and the {} slowest.",
                              count, dropped, dropped);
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
