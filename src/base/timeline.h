#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "base/interval_set.h"
#include "base/time.h"

namespace stoker {

/// Gives each instant at most one label, so that totals by label add up.
template <typename Label>
class Timeline {
 public:
  struct Segment {
    Interval time;
    Label label;
  };

  Timeline() = default;

  Timeline(const IntervalSet& set, Label label) {
    segments_.reserve(set.intervals().size());
    for (const Interval interval : set.intervals()) segments_.push_back({interval, label});
  }

  /// Where segments overlap, the one that began last wins. Takes any order.
  static Timeline innermost(std::vector<Segment> nested) {
    std::ranges::sort(nested, [](const Segment& a, const Segment& b) {
      return a.time == b.time ? a.label < b.label : outer_first(a.time, b.time);
    });
    Timeline result;
    std::vector<Segment> open;
    Instant now = kAllTime.begin;
    const auto advance = [&](Instant until) {
      while (!open.empty() && now < until) {
        const Segment top = open.back();
        const Instant stop = std::min(top.time.end, until);
        result.append({now, stop}, top.label);
        now = std::max(now, stop);
        if (top.time.end <= until) open.pop_back();
      }
      now = until;
    };
    for (const Segment& segment : nested) {
      advance(segment.time.begin);
      open.push_back(segment);
    }
    advance(kAllTime.end);
    return result;
  }

  /// This timeline, with `below` showing where this one has no label.
  [[nodiscard]] Timeline over(const Timeline& below) const {
    Timeline result;
    visit(kAllTime, [&](Interval part, std::optional<Label> label) {
      if (label) return result.append(part, *label);
      below.visit(part, [&](Interval inner, std::optional<Label> lower) {
        if (lower) result.append(inner, *lower);
      });
    });
    return result;
  }

  /// Calls `take(interval, label)` for consecutive parts that cover `bounds` exactly.
  template <typename Take>
  void visit(Interval bounds, const Take& take) const {
    if (bounds.empty()) return;
    Instant now = bounds.begin;
    auto it = std::ranges::partition_point(
        segments_, [&](const Segment& segment) { return segment.time.end <= bounds.begin; });
    for (; it != segments_.end() && it->time.begin < bounds.end; ++it) {
      const Interval part = it->time.within(bounds);
      if (now < part.begin) take(Interval{now, part.begin}, std::optional<Label>{});
      take(part, std::optional<Label>{it->label});
      now = part.end;
    }
    if (now < bounds.end) take(Interval{now, bounds.end}, std::optional<Label>{});
  }

  [[nodiscard]] std::optional<Label> at(Instant instant) const {
    std::optional<Label> found;
    visit({instant, instant + Duration{1}},
          [&](Interval, std::optional<Label> label) { found = label; });
    return found;
  }

  [[nodiscard]] std::span<const Segment> segments() const { return segments_; }

  /// Adds a segment that begins no earlier than the last one ends.
  void append(Interval time, Label label) {
    if (time.empty()) return;
    if (!segments_.empty() && segments_.back().time.end == time.begin &&
        segments_.back().label == label) {
      segments_.back().time.end = time.end;
    } else {
      segments_.push_back({time, label});
    }
  }

 private:
  std::vector<Segment> segments_;  // Sorted; no two overlap.
};

}  // namespace stoker
