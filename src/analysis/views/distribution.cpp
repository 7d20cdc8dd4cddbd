#include "analysis/views/distribution.h"

#include <bit>
#include <cmath>

namespace stoker::analysis {
namespace {

// Durations that agree in this many leading bits share a bucket.
constexpr int kBitsKept = 8;

int bits_dropped(std::uint64_t value) {
  return std::max(0, static_cast<int>(std::bit_width(value)) - kBitsKept);
}

}  // namespace

void Distribution::add_to_bucket(Bucket added) {
  const auto at = std::ranges::lower_bound(buckets_, added.from, {}, &Bucket::from);
  if (at != buckets_.end() && at->from == added.from) {
    at->count += added.count;
  } else {
    buckets_.insert(at, added);
  }
}

void Distribution::add(Duration duration) {
  tally_.add(duration);
  const auto value = static_cast<std::uint64_t>(duration.count());
  squares_ += static_cast<__uint128_t>(value) * value;
  add_to_bucket({value >> bits_dropped(value) << bits_dropped(value), 1});
}

Distribution& Distribution::operator+=(const Distribution& other) {
  tally_ += other.tally_;
  squares_ += other.squares_;
  for (const Bucket bucket : other.buckets_) add_to_bucket(bucket);
  return *this;
}

Cell Distribution::median() const {
  std::size_t seen = 0;
  for (const Bucket bucket : buckets_) {
    seen += bucket.count;
    if (2 * seen < tally_.count) continue;
    const std::uint64_t middle =
        bucket.from + ((std::uint64_t{1} << bits_dropped(bucket.from)) / 2);
    return std::clamp(Duration{middle}, tally_.shortest, tally_.longest);
  }
  return {};
}

Cell Distribution::deviation() const {
  if (tally_.count < 2) return {};
  const auto count = static_cast<long double>(tally_.count);
  const auto total = static_cast<long double>(tally_.total.count());
  const long double variance =
      (static_cast<long double>(squares_) - (total * total / count)) / (count - 1);
  return Duration{std::llround(std::sqrt(std::max(variance, 0.0L)))};
}

std::vector<std::string> Distribution::columns(std::vector<std::string> first,
                                               const std::vector<std::string>& more) {
  first.insert(first.end(), {"total_us", "share_percent", "mean_us", "median_us", "min_us",
                             "max_us", "stddev_us"});
  first.insert(first.end(), more.begin(), more.end());
  return first;
}

void Distribution::append_to(Row& row, Duration all) const {
  const bool any = tally_.count > 0;
  row.insert(row.end(),
             {any ? Cell{tally_.total} : Cell{}, any ? percent(tally_.total, all) : Cell{},
              tally_.mean(), median(), tally_.min(), tally_.max(), deviation()});
}

}  // namespace stoker::analysis
