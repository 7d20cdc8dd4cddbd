#include "analysis/progress.h"

namespace stoker::analysis {
namespace {

constexpr Duration kRecent = std::chrono::seconds{5};

}  // namespace

void ProgressMeter::add_steps(std::size_t count, Instant end) {
  steps_ += count;
  recent_.push_back({end, steps_, samples_, data_});
  while (recent_.size() > 2 && end - recent_.front().at > kRecent) recent_.pop_front();
}

std::optional<Progress> ProgressMeter::progress() const {
  if (recent_.size() < 2 || recent_.back().at <= recent_.front().at) return std::nullopt;
  const Mark& from = recent_.front();
  const Mark& to = recent_.back();
  const double rate = static_cast<double>(to.samples - from.samples) / seconds_of(to.at - from.at);
  return Progress{
      .steps = steps_,
      .steps_per_second = static_cast<double>(to.steps - from.steps) / seconds_of(to.at - from.at),
      .data_share = std::min(1.0, share(to.data - from.data, to.at - from.at)),
      .samples_per_second = rate > 0 ? std::optional{rate} : std::nullopt,
      .last_step = to.at,
      .data_wait = to.data};
}

}  // namespace stoker::analysis
