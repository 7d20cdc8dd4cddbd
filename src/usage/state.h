#pragma once

// What a GPU is doing, judged from its samples. docs/watching.md gives the rules.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/enum_map.h"

namespace stoker::usage {

enum class State : std::uint8_t {
  kWorking,
  kStarved,
  kHeldIdle,
  kHung,
  kFree,
  kUnknown,
  kLast = kUnknown
};

inline constexpr EnumMap<State, std::string_view> kStateNames{
    {"working", "starved", "held but idle", "likely hung", "free", "unknown"}};

constexpr bool is_idle(State state) {
  return state == State::kHeldIdle || state == State::kHung || state == State::kFree;
}

inline constexpr double kMebibyte = 1 << 20;
inline constexpr double kIdleBelowPercent = 5;
/// Less than a CUDA context takes, and more than a display server with nothing to show.
inline constexpr double kHeldFromBytes = 200 * kMebibyte;

struct Sample {
  double at = 0;  ///< In seconds.
  std::optional<float> utilization;
  std::optional<float> memory_traffic;  ///< Both in percent of the time.
  std::optional<float> memory_bytes;
  std::optional<float> watts;
  std::optional<float> watt_limit;
};

/// What only a live machine shows.
struct Occupants {
  bool has_processes = false;
  std::optional<double> data_share;       ///< Of a recorded job's time.
  std::optional<double> stalled_seconds;  ///< Set if its steps have stopped for unusually long.
  bool steps_go_on = false;
};

struct Verdict {
  State state = State::kUnknown;
  State counted = State::kUnknown;  ///< As `state`, but even a short pause is idle.
  double since = 0;                 ///< A hang dates from its first sign.
};

/// Follows one GPU.
class Judge {
 public:
  explicit Judge(double idle_below = kIdleBelowPercent) : idle_below_(idle_below) {}

  const Verdict& take(const Sample& sample, const Occupants& occupants = {});
  /// Why the last sample was judged as it was.
  [[nodiscard]] std::string evidence() const;

 private:
  [[nodiscard]] bool power_fell() const;
  [[nodiscard]] bool only_spins() const;
  State busy_state(double passed);

  double idle_below_;
  Sample sample_;
  Occupants occupants_;
  Verdict verdict_;
  std::size_t samples_ = 0;
  std::optional<double> mean_utilization_;  // These two fade over half a minute.
  std::optional<double> working_watts_;
  std::optional<double> last_busy_;
  double suspect_since_ = 0;
  int suspect_samples_ = 0;
};

}  // namespace stoker::usage
