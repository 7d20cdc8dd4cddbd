#include "import/recording/stretches.h"

#include <algorithm>
#include <cmath>

namespace stoker::import {
namespace {

using namespace std::chrono_literals;

constexpr Duration kJoinedLength = 1min;
// Above anything in a second of a real job, and low enough for sums not to overflow.
constexpr std::uint64_t kMostOfStretch = std::uint64_t{1} << 36U;

Duration accounted(const Stretch& stretch) {
  Duration sum{};
  for (const Duration part : stretch.spent.values) sum += part;
  return sum;
}

void grow(Duration& sum, std::int64_t more_ns) {
  sum = std::min(sum + Duration{more_ns}, kMaxEventLength);
}

}  // namespace

void StretchList::add(const wire::Stretch& recorded) {
  const Instant begin = instant_at(recorded.begin_ns);
  const Stretch* const last = stretches_.empty() ? nullptr : &stretches_.back();
  if (last != nullptr && begin < last->time.end) return;
  // A phase counts in the stretch in which it ends, so a long one joins those that it began in.
  const bool reaches_back = std::ranges::max(recorded.spent_ns) > recorded.duration_ns;
  if (last == nullptr || begin != last->time.end ||
      (last->time.length() >= kJoinedLength && !last->steps.empty() && !reaches_back))
    stretches_.push_back({.time = {begin, begin}});

  Stretch& stretch = stretches_.back();
  stretch.time.end = begin + Duration{recorded.duration_ns};
  stretch.samples += static_cast<std::int64_t>(std::min(recorded.samples, kMostOfStretch));
  stretch.batches += std::min(recorded.batches, kMostOfStretch);
  grow(stretch.fetch_cpu, recorded.fetch_cpu_ns);
  static_assert(wire::Stretch::kEvaluation == static_cast<std::size_t>(PhaseKind::kEvaluation));
  for (std::size_t kind = 0; kind < recorded.spent_ns.size(); ++kind)
    grow(stretch.spent.values[kind], recorded.spent_ns[kind]);
  for (const auto& [length_class, count] : recorded.steps) {
    const double length_ns = std::exp2(length_class / wire::Stretch::kClassesPerDoubling);
    stretch.steps[std::min(scaled(1ns, length_ns), kMaxEventLength)] += count;
  }
}

std::vector<Stretch> StretchList::finish() && {
  for (Stretch& stretch : stretches_) {
    const Duration length = stretch.time.length();
    if (const Duration sum = accounted(stretch); sum > length) {
      for (Duration& part : stretch.spent.values)
        part = scaled(part, share(length, sum) * 0.999999);
    }
    stretch.spent[PhaseKind::kOther] = length - accounted(stretch);
  }
  return std::move(stretches_);
}

}  // namespace stoker::import
