#include "monitor/service.h"

#include <fmt/format.h>

#include "base/clock.h"
#include "base/interruption.h"

namespace stoker::monitor {
namespace {

constexpr std::int64_t kCommitEveryNs = 5 * kSecondNs;

}  // namespace

Service::Service(Settings settings)
    : interval_(settings.interval),
      log_(std::move(settings.log)),
      enforcer_(std::move(settings.policies)) {
  if (watch_.fault()) throw Error{watch_.fault().value()};
  history_.emplace(settings.history, seconds_of(settings.keep));
}

Snapshot Service::sample() {
  Snapshot snapshot = watch_.sample();
  // The time of a pause, as while the machine slept, is unknown.
  const Duration passed{now_ns() - sampled_ns_};
  const double seconds =
      seconds_of(passed > (3 * interval_) + std::chrono::seconds{2} ? interval_ : passed);
  sampled_ns_ += passed.count();
  history_.value().add(snapshot, seconds);
  for (Incident& incident : enforcer_.check(snapshot, seconds))
    responder_.respond(std::move(incident));
  if (now_ns() >= commit_at_ns_) commit();
  return snapshot;
}

void Service::run(const std::function<void(Snapshot)>& publish) {
  for (std::int64_t next_ns = sampled_ns_ + interval_.count();
       Interruption::sleep(Duration{next_ns - now_ns()});
       next_ns = std::max(next_ns + interval_.count(), now_ns()))
    publish(sample());
  commit();
}

void Service::commit() {
  commit_at_ns_ = now_ns() + kCommitEveryNs;
  try {
    history_.value().commit();
    if (std::exchange(is_failing_, false)) log_("the history is written again.");
  } catch (const sqlite::Failure& failure) {
    if (!std::exchange(is_failing_, true))
      log_(fmt::format("cannot write the history: {}. Samples wait in memory.", failure.what()));
  }
}

}  // namespace stoker::monitor
