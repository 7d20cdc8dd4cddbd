#include "analysis/progress.h"

namespace stoker::analysis {
namespace {

using namespace std::chrono_literals;

constexpr Duration kRecent = 5s;
// An optimizer that lets this many steps of others pass has finished, as after a fold.
constexpr std::size_t kStepsUntilReplaced = 16;

}  // namespace

void ProgressMeter::add(const Phase& phase) {
  if (phase.kind == PhaseKind::kData) data_ += phase.time.length();
  if (!phase.is_update()) return;
  if (pacer_ && phase.subject != pacer_ && ++others_since_pacer_ < kStepsUntilReplaced) return;
  pacer_ = phase.subject;
  others_since_pacer_ = 0;
  ++steps_;
  recent_.push_back({phase.time.end, data_});
  while (recent_.size() > 2 && phase.time.end - recent_.front().at > kRecent) recent_.pop_front();
}

std::optional<Progress> ProgressMeter::progress() const {
  if (recent_.size() < 2 || recent_.back().at <= recent_.front().at) return std::nullopt;
  const Duration time = recent_.back().at - recent_.front().at;
  return Progress{.steps = steps_,
                  .steps_per_second = static_cast<double>(recent_.size() - 1) / seconds_of(time),
                  .data_share = std::min(
                      1.0, share(recent_.back().data_so_far - recent_.front().data_so_far, time))};
}

}  // namespace stoker::analysis
