#include "tune/trial.h"

#include <fmt/format.h>

#include <csignal>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/clock.h"
#include "base/files.h"
#include "base/interruption.h"
#include "base/temporary_folder.h"
#include "base/text.h"
#include "launch/errand.h"
#include "launch/machine_sampler.h"
#include "launch/recording.h"
#include "tune/layer.h"
#include "wire/folder.h"

namespace stoker::tune {
namespace {

using namespace std::chrono_literals;

constexpr Duration kGlance = 20ms;
// Finding a job's processes reads all of /proc, which would slow the trial.
constexpr int kGlancesBetweenMemoryReadings = 25;
// After one rank has stopped, the others get this long to.
constexpr Duration kGrace = 15s;
constexpr std::size_t kFewestRates = 4;
constexpr std::uintmax_t kLeastRoomBytes = 1 << 16;
constexpr std::size_t kLongestKeptLine = 4096;

/// The lines that are added to a file.
class Tail {
 public:
  explicit Tail(std::filesystem::path file) : file_(std::move(file)) {}

  void read(const std::function<void(const std::string&)>& take) {
    if (!stream_.is_open()) stream_.open(file_, std::ios::binary);
    for (char c = 0; stream_.get(c);) {
      if (c == '\n' || c == '\r') {
        take(std::exchange(line_, {}));
      } else if (line_.size() < kLongestKeptLine) {
        line_ += c;
      }
    }
    stream_.clear();
  }

  [[nodiscard]] const std::string& unfinished() const { return line_; }

 private:
  std::filesystem::path file_;
  std::ifstream stream_;
  std::string line_;
};

class Watch {
 public:
  Watch(const TrialPlan& plan, const std::filesystem::path& folder, TrialRun& result)
      : plan_(&plan),
        folder_(folder),
        result_(&result),
        output_(result.output),
        metrics_(folder / "metrics.log") {}

  void until_over(launch::Errand& job) {
    for (int glance = 0;; ++glance) {
      const std::optional<launch::Ending> ending = job.ending();
      const bool is_done = has_stopped();
      if (is_done || glance % kGlancesBetweenMemoryReadings == 0 || ending)
        result_->peak_memory_bytes = job.peak_memory_bytes();
      output_.read([this](const std::string& line) { see_output(line); });
      metrics_.read([this](const std::string& line) { see_metric(line); });
      result_->took = Duration{now_ns() - started_ns_};
      if (ending) see_output(output_.unfinished());
      if (plan_->memory_limit_bytes && result_->peak_memory_bytes > plan_->memory_limit_bytes)
        return end(Outcome::kOutOfMemory, "it passed the memory limit");
      if (!enough_since_ && has_enough_output()) {
        // The hooks then stop it, and leave their evidence.
        write_whole(folder_ / "enough", "");
        enough_since_ = result_->took;
      }
      const bool has_hooks =
          enough_since_ && std::filesystem::exists(folder_ / "recording/saw-torch");
      if (is_done ||
          (enough_since_ && (ending || !has_hooks || result_->took - *enough_since_ > kGrace)))
        return;
      if (ending) return judge(*ending);
      if (result_->took > plan_->timeout)
        return end(Outcome::kTimedOut,
                   fmt::format("it had not ended after {:.0f} s", seconds_of(plan_->timeout)));
      if (!Interruption::sleep(kGlance)) return end(Outcome::kInterrupted, "it was interrupted");
    }
  }

 private:
  void end(Outcome outcome, std::string reason) {
    result_->outcome = outcome;
    result_->reason = std::move(reason);
  }

  void see_metric(const std::string& line) {
    if (!plan_->goal || result_->goal_after) return;
    const std::optional<double> value = plan_->goal->pattern.in(line);
    if (value && plan_->goal->is_met_by(*value))
      result_->goal_after = Duration{now_ns() - started_ns_};
  }

  void see_output(const std::string& line) {
    see_metric(line);
    if (const auto rate = plan_->throughput ? plan_->throughput->in(line) : std::nullopt) {
      if (result_->rates.empty()) first_rate_ = result_->took;
      result_->rates.push_back(*rate);
    }
    const std::string lower = ascii_lower(line);
    const std::string_view after_loss = after(lower, "loss");
    const std::string_view value =
        after_loss.substr(std::min(after_loss.find_first_not_of(" :='\""), after_loss.size()));
    result_->printed_nan = result_->printed_nan || value.starts_with("nan") ||
                           (value.starts_with("inf") && !value.starts_with("info"));
    if (contains_any(lower, {"out of memory", "outofmemory", "memoryerror", "can't allocate memory",
                             "cannot allocate memory", "resource_exhausted", "resourceexhausted",
                             "bad_alloc", "signal 9 (sigkill)"}))
      memory_line_ = line;
    // torchrun adds an error of its own after the job's.
    if (contains_any(line, {"Error", "error:"}) && !contains(line, "ChildFailedError"))
      error_line_ = line;
    if (line.find_first_not_of(" \t") != std::string::npos) last_line_ = line;
  }

  bool has_stopped() {
    if (const std::size_t count = notes_in(folder_).size(); count != notes_) {
      notes_ = count;
      result_->evidence = read_evidence(folder_);
      noted_ = result_->took;
    }
    const Evidence& evidence = result_->evidence;
    return evidence.stopped > 0 &&
           (evidence.stopped >= evidence.world || result_->took - noted_ > kGrace);
  }

  [[nodiscard]] bool has_enough_output() const {
    return result_->goal_after || (result_->rates.size() >= kFewestRates && !plan_->goal &&
                                   result_->took - first_rate_ > plan_->length.time);
  }

  void judge(const launch::Ending& ending) {
    if (ending.exit_code == 0) return;
    if (!memory_line_.empty()) return end(Outcome::kOutOfMemory, memory_line_);
    if (ending.signal == SIGKILL || ending.exit_code == 128 + SIGKILL)
      return end(Outcome::kOutOfMemory, "it was killed, as the kernel does when memory runs out");
    const std::string& said = error_line_.empty() ? last_line_ : error_line_;
    end(Outcome::kCrashed,
        fmt::format("it ended with {} {}{}{}", ending.signal ? "signal" : "status",
                    ending.signal.value_or(ending.exit_code.value_or(0)), said.empty() ? "" : ": ",
                    said.substr(0, 300)));
  }

  const TrialPlan* plan_;
  std::filesystem::path folder_;
  TrialRun* result_;
  Tail output_;
  Tail metrics_;
  std::int64_t started_ns_ = now_ns();
  std::size_t notes_ = 0;
  Duration noted_{};
  Duration first_rate_{};
  std::optional<Duration> enough_since_;
  std::string memory_line_;
  std::string error_line_;
  std::string last_line_;
};

bool is_full(const std::filesystem::path& folder) {
  std::error_code unknown;
  const std::filesystem::space_info space = std::filesystem::space(folder, unknown);
  // Some network file systems give no sizes at all.
  return !unknown && space.capacity > 0 && space.available < kLeastRoomBytes;
}

launch::Command command_for(const TrialPlan& plan, const std::filesystem::path& folder) {
  // A job that prints its own rate is stopped once it has printed enough.
  const Length length = plan.throughput ? Length{} : plan.length;
  const nlohmann::json for_hooks{{"folder", folder.string()},
                                 {"turns", length.turns},
                                 {"seconds", seconds_of(length.time)},
                                 {"told_when", length.turns == 0 && (length.time > Duration{} ||
                                                                     plan.goal || plan.throughput)},
                                 {"needs_hooks", !plan.throughput},
                                 {"least_turns", length.least_turns},
                                 {"epochs", length.epochs}};
  return {
      .words = plan.command,
      .environment = {{"STOKER_TRIAL",
                       for_hooks.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)},
                      {changes::kRecipeVariable, changes::recipe_variable(plan.recipe)},
                      {"STOKER_METRICS_LOG", (folder / "metrics.log").string()},
                      {"PYTHONUNBUFFERED", "1"}}};
}

}  // namespace

TrialRun run_trial(const TrialPlan& plan, const std::filesystem::path& folder) {
  TrialRun result{.output = folder / "output.log"};
  const auto recording = launch::NewRecording::at(folder / "recording", plan.command);
  {
    const std::filesystem::path shared = std::filesystem::canonical(folder);
    const TemporaryFolder layer{shared};
    launch::Command command = command_for(plan, shared);
    recording.attach_to(command, wire::Detail::kWindows);
    keep_in_layer(command, layer.path(), shared);
    launch::Errand job{command, result.output};
    const launch::MachineSampler machine{shared / "recording", job.pid()};
    Watch{plan, folder, result}.until_over(job);
    // Its output and its recording are then cut short, so neither names the cause.
    if (result.outcome != Outcome::kInterrupted && is_full(shared) &&
        (result.outcome != Outcome::kDone || wire::read_folder(recording.folder()).failed)) {
      result.outcome = Outcome::kCrashed;
      result.reason = "the disk is full, where trials and all that they write are kept (see -o)";
    }
  }
  recording.finish({.exit_code = result.outcome == Outcome::kDone ? 0 : 1});
  result.evidence = read_evidence(folder);
  for (const std::filesystem::path& notes : notes_in(folder)) std::filesystem::remove(notes);
  if (result.outcome == Outcome::kInterrupted) return result;
  try {
    const auto run = std::make_shared<replay::ReplayedRun>();
    result.pace = compare::measure(recording.folder(), {}, run.get());
    result.run = run;
  } catch (const Error&) {
    return result;  // It had no steps.
  }
  return result;
}

}  // namespace stoker::tune
