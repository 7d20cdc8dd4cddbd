#include "usage/state.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace stoker::usage {
namespace {

constexpr double kFullPercent = 95;
constexpr double kStarvedBelowPercent = 50;
constexpr double kStarvedDataShare = 0.2;
constexpr double kMemorySeconds = 30;
constexpr double kPauseSeconds = 10;
constexpr int kSamplesToConfirm = 10;
constexpr double kFallenPower = 0.45;
constexpr double kSpinningPower = 0.3;

void fade(std::optional<double>& mean, double value, double passed) {
  const double weight = std::min(passed / (passed + kMemorySeconds), 0.5);
  mean = mean ? *mean + (weight * (value - *mean)) : value;
}

}  // namespace

bool Judge::power_fell() const {
  // A kernel that waits touches no memory, and a lighter job still does.
  return sample_.watts && working_watts_ && *sample_.watts < kFallenPower * *working_watts_ &&
         sample_.memory_traffic.value_or(0) <= 1;
}

bool Judge::only_spins() const {
  return sample_.memory_traffic == 0 && sample_.watts && sample_.watt_limit &&
         *sample_.watts < kSpinningPower * *sample_.watt_limit;
}

State Judge::busy_state(double passed) {
  const bool full = sample_.utilization.value_or(0) >= kFullPercent;
  // Evaluation stops the steps too, but then memory is in use.
  const bool stalled = occupants_.stalled_seconds && sample_.memory_traffic == 0;
  if (full && !occupants_.steps_go_on && (power_fell() || only_spins() || stalled)) {
    if (suspect_samples_++ == 0) suspect_since_ = sample_.at;
    const bool from_the_start = static_cast<std::size_t>(suspect_samples_) == samples_;
    if (from_the_start || suspect_samples_ >= kSamplesToConfirm ||
        sample_.at - suspect_since_ >= kMemorySeconds)
      return State::kHung;
  } else {
    suspect_samples_ = 0;
    if (sample_.watts) fade(working_watts_, *sample_.watts, passed);
  }
  const bool starved =
      mean_utilization_ < kStarvedBelowPercent ||
      (occupants_.data_share >= kStarvedDataShare && mean_utilization_ < kFullPercent);
  return starved ? State::kStarved : State::kWorking;
}

const Verdict& Judge::take(const Sample& sample, const Occupants& occupants) {
  const double passed = samples_++ == 0 ? 0 : std::max(0.0, sample.at - sample_.at);
  // A kernel that waits neither frees nor allocates, so short of a better sign this is another job.
  if (!sample.memory_traffic && sample.memory_bytes && sample_.memory_bytes &&
      std::abs(*sample.memory_bytes - *sample_.memory_bytes) > 0.1 * *sample_.memory_bytes)
    working_watts_.reset();
  sample_ = sample;
  occupants_ = occupants;
  const bool held = occupants.has_processes || sample.memory_bytes >= kHeldFromBytes;
  const bool pauses = last_busy_ && sample.at - *last_busy_ < kPauseSeconds;
  State counted = State::kUnknown;
  State state = counted;
  if (sample.utilization >= idle_below_) {
    // A job that begins is not measured against the idle time before it.
    if (verdict_.state == State::kFree || verdict_.state == State::kHeldIdle)
      mean_utilization_ = working_watts_ = std::nullopt;
    fade(mean_utilization_, sample.utilization.value_or(0), passed);
    last_busy_ = sample.at;
    state = counted = busy_state(passed);
  } else if (sample.utilization) {
    suspect_samples_ = 0;
    fade(mean_utilization_, *sample.utilization, passed);
    counted = held ? State::kHeldIdle : State::kFree;
    state = held && (pauses || occupants.steps_go_on) ? State::kStarved : counted;
  }
  if (state != verdict_.state || samples_ == 1)
    verdict_.since = state == State::kHung ? suspect_since_ : sample.at;
  verdict_.state = state;
  verdict_.counted = counted;
  return verdict_;
}

std::string Judge::evidence() const {
  const double utilization = sample_.utilization.value_or(0);
  switch (verdict_.state) {
    case State::kWorking:
      return fmt::format("busy {:.0f}% of the time", mean_utilization_.value_or(utilization));
    case State::kStarved:
      return fmt::format("busy {:.0f}% of the time", mean_utilization_.value_or(utilization)) +
             (occupants_.data_share >= kStarvedDataShare
                  ? fmt::format("; its job waits for data {:.0f}% of the time",
                                100 * occupants_.data_share.value_or(0))
                  : "");
    case State::kHeldIdle:
      return fmt::format("its memory is held, at {:.0f}% utilization", utilization);
    case State::kHung: {
      std::string text = fmt::format("{:.0f}% utilization, but ", utilization);
      if (power_fell()) {
        text += fmt::format("power fell from {:.0f} to {:.0f} W", working_watts_.value_or(0),
                            sample_.watts.value_or(0));
      } else if (only_spins()) {
        text += fmt::format("no memory traffic and only {:.0f} of {:.0f} W",
                            sample_.watts.value_or(0), sample_.watt_limit.value_or(0));
      } else {
        text += "no memory traffic";
      }
      if (occupants_.stalled_seconds)
        text += fmt::format(", and no new step for {:.0f} s", *occupants_.stalled_seconds);
      return text;
    }
    case State::kFree:
      return "no job holds it";
    case State::kUnknown:
      break;
  }
  return "the driver does not report its utilization";
}

}  // namespace stoker::usage
