#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "export/exporter.h"
#include "timeline/tracks.h"

namespace stoker::exports {

using timeline::Event;
using timeline::spell_dimensions;
using timeline::Track;

/// Lays a job out for a viewer that draws a track as properly nested slices. Events that overlap
/// without nesting, as two kernels of one stream can, go to further lanes of their track.
class TimelineExporter : public Exporter {
 public:
  void add(const analysis::AnalysedRank& analysed) final;

 protected:
  /// Numbers ranks and lanes alike, from one.
  using Id = std::uint64_t;

  virtual void begin_rank(Id rank, const std::string& name) = 0;
  /// `events` nest, and are in `outer_first` order.
  virtual void write_lane(Id rank, Id lane, const std::string& name,
                          const std::vector<const Event*>& events) = 0;
  virtual void write_counter(Id rank, Id lane, const std::string& name,
                             const std::vector<Counter::Point>& points) = 0;

  /// Joins a launch to its work; zero for other events, and for calls that launched nothing.
  [[nodiscard]] std::uint64_t flow_of(Id rank, const Event& event) const;

 private:
  Id last_id_ = 0;
  std::vector<std::uint32_t>
      launched_;  // The current rank's correlation ids that have work; sorted.
};

}  // namespace stoker::exports
