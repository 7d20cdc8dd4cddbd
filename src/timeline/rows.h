#pragma once

// A rank's events, laid out for drawing.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/analysed_rank.h"

namespace stoker::timeline {

struct Item {
  Interval time;
  std::uint32_t label = 0;
  std::uint32_t detail = 0;       ///< Zero for none.
  std::uint32_t launch_band = 0;  ///< One more than the band that has its launch; zero for none.
  Instant launched;
};

/// In order of time; no two overlap.
using Row = std::vector<Item>;

/// What one heading of the timeline shows. Events that nest or overlap take further rows.
struct Band {
  std::string group;
  std::string name;
  std::string_view kind;
  std::vector<Row> rows;
};

struct Label {
  std::string text;
  std::string_view tone;  ///< Which colour it has.
};

struct Layout {
  std::vector<Band> bands;
  std::vector<Label> labels;
  std::vector<std::string> details{""};  ///< Lines of "name: value".
  std::size_t too_deep = 0;              ///< Events that no row had room for.
};

/// Of the events that touch `kept`. Steps are all kept.
Layout lay_out(const analysis::AnalysedRank& analysed, const IntervalSet& kept);

/// Of threads and streams, those that begin in `time`. Logarithmic.
std::size_t count_events(const Rank& rank, Interval time);

/// From the first wanted event's start to the last one's end.
Interval whole_time(const analysis::AnalysedRank& analysed);

}  // namespace stoker::timeline
