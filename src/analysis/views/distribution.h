#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/views/tally.h"

namespace stoker::analysis {

/// A tally that also knows its spread, in memory that does not grow with the count.
class Distribution {
 public:
  void add(Duration duration);
  Distribution& operator+=(const Distribution& other);

  [[nodiscard]] const Tally& tally() const { return tally_; }
  /// The lower of the middle values, within 0.4%.
  [[nodiscard]] Cell median() const;
  /// Of a sample, as `nsys stats` gives it.
  [[nodiscard]] Cell deviation() const;

  /// `first`, followed by those of `append_to`, and then by `more`.
  static std::vector<std::string> columns(std::vector<std::string> first,
                                          const std::vector<std::string>& more = {});
  /// Total, share of `all`, mean, median, least, most and deviation: unknown if there are none.
  void append_to(Row& row, Duration all) const;

 private:
  struct Bucket {
    std::uint64_t from;
    std::size_t count;
  };

  void add_to_bucket(Bucket added);

  Tally tally_;
  __uint128_t squares_ = 0;  // Exact, so that the order of adding does not show.
  std::vector<Bucket> buckets_;
};

}  // namespace stoker::analysis
