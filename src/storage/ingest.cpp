#include "storage/ingest.h"

#include <csignal>
#include <future>

#include "base/clock.h"
#include "base/interruption.h"
#include "launch/errand.h"
#include "storage/live_job.h"
#include "storage/writing.h"

namespace stoker::storage {
namespace {

constexpr std::int64_t kScratchBytes = std::int64_t{2} << 30;
constexpr int kMostHalvings = 7;
/// A trial that looks harmless has to do so over this many, since one of many does by chance.
constexpr int kRoundsToTrust = 3;
constexpr std::size_t kFewestStepsOfWindow = 4;

/// Bytes a second, until the pacer stops.
double write_until_stopped(const std::filesystem::path& folder, std::int64_t block_bytes,
                           Pacer& pacer) {
  const Scratch scratch = Scratch::in(folder, kScratchBytes);
  const std::string block = noise(std::min(block_bytes, scratch.bytes));
  const auto size = static_cast<std::int64_t>(block.size());
  const std::int64_t began_ns = now_ns();
  double written = 0;
  for (bool goes_on = true; goes_on;) {
    StreamWriter writer{scratch.file.get(), 0};
    for (std::int64_t at = 0; at + size <= scratch.bytes; at += size) {
      goes_on = pacer.wait_for(size);
      if (!goes_on) break;
      if (!writer.write(block)) throw cannot_write(folder, errno);
      written += static_cast<double>(size);
    }
    writer.finish();
  }
  return written / seconds_of(Duration{now_ns() - began_ns});
}

class IngestSearch {
 public:
  IngestSearch(const IngestPlan& plan, const Load& load) : plan_(&plan), load_(&load) {}

  Ingest run(const std::function<void(const IngestTrial&)>& tried) && {
    alone_ = (*load_)();
    for (const std::int64_t block : plan_->blocks) {
      const std::size_t steps = plan_->limits.empty() ? kMostHalvings + 1 : plan_->limits.size();
      std::optional<double> limit;
      for (std::size_t step = 0; step < steps && alone_; ++step) {
        IngestTrial trial{block, plan_->limits.empty() ? limit : plan_->limits[step]};
        while (trial.rounds < kRoundsToTrust &&
               (trial.rounds == 0 || trial.cost < 2 * kHarmlessCost) && add_round(trial)) {
        }
        if (trial.rounds == 0) break;
        tried(result_.trials.emplace_back(trial));
        // A writer that finished no block in a reading's time shows nothing.
        const bool harmless =
            trial.cost < kHarmlessCost && trial.rounds == kRoundsToTrust && trial.written > 0;
        if (harmless && (!result_.best || trial.written > result_.best->written))
          result_.best = trial;
        limit = trial.written / 2;
        const bool is_beaten = result_.best && limit < result_.best->written;
        if (plan_->limits.empty() && (harmless || is_beaten || limit < 1e6)) break;
      }
    }
    result_.is_complete = alone_.has_value();
    std::ranges::sort(changes_);
    if (!changes_.empty()) result_.noise = changes_[changes_.size() / 2];
    return std::move(result_);
  }

 private:
  bool add_round(IngestTrial& trial) {
    Pacer pacer{trial.limit};
    std::future<double> writer = std::async(std::launch::async, write_until_stopped, plan_->scratch,
                                            trial.block_bytes, std::ref(pacer));
    std::optional<double> beside;
    try {
      beside = (*load_)();
    } catch (...) {
      pacer.stop();
      throw;
    }
    pacer.stop();
    const double written = writer.get();
    const std::optional<double> before = std::exchange(alone_, beside ? (*load_)() : std::nullopt);
    if (!before || !beside || !alone_) return false;
    const double usual = (*before + *alone_) / 2;
    changes_.push_back(std::abs(*before - *alone_) / usual);
    ++trial.rounds;
    trial.cost += (1 - (*beside / usual) - trial.cost) / trial.rounds;
    trial.written += (written - trial.written) / trial.rounds;
    return true;
  }

  const IngestPlan* plan_;
  const Load* load_;
  std::optional<double> alone_;
  std::vector<double> changes_;
  Ingest result_;
};

}  // namespace

Ingest measure_ingest(const IngestPlan& plan, const Load& load,
                      const std::function<void(const IngestTrial&)>& tried) {
  return IngestSearch{plan, load}.run(tried);
}

Ingest measure_ingest_on_job(const IngestPlan& plan, const std::vector<std::string>& words,
                             const std::filesystem::path& data,
                             const std::filesystem::path& results, Duration window,
                             const std::function<void(const IngestTrial&)>& tried) {
  launch::Command command{{std::filesystem::read_symlink("/proc/self/exe"), "run", "-o",
                           results / "job", "--detail", "none", "--cold", data, "--"}};
  command.words.insert(command.words.end(), words.begin(), words.end());
  launch::Errand errand{command, results / "job.log"};
  LiveJob job{results / "job"};
  // The recording lags, so a window is timed by its steps' own clock.
  const auto wait_for = [&](Instant at, std::size_t steps) -> std::optional<analysis::Progress> {
    while (!errand.ending() && Interruption::sleep(std::chrono::milliseconds{20})) {
      if (const auto now = job.look(); now && now->last_step >= at && now->steps >= steps)
        return now;
    }
    return std::nullopt;
  };
  const Load load = [&]() -> std::optional<double> {
    const std::optional<analysis::Progress> from = wait_for(instant_at(now_ns()), 0);
    if (!from) return std::nullopt;
    const auto to = wait_for(from->last_step + window, from->steps + kFewestStepsOfWindow);
    if (!to) return std::nullopt;
    return static_cast<double>(to->steps - from->steps) /
           seconds_of(to->last_step - from->last_step);
  };
  if (!load() && !Interruption::happened()) {
    throw Error{"the job ended before its pace could be measured",
                "It has to make steps for a few minutes. Its output is in " +
                    (results / "job.log").string()};
  }
  Ingest ingest = measure_ingest(plan, load, tried);
  ingest.of_job = true;
  if (!errand.ending()) kill(errand.pid(), SIGTERM);
  for (int tenths = 0; tenths < 300 && !errand.ending(); ++tenths)
    std::this_thread::sleep_for(std::chrono::milliseconds{100});
  return ingest;
}

}  // namespace stoker::storage
