#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "import/chrome/event.h"
#include "import/rank_builder.h"
#include "model/source.h"

namespace stoker::import {

/// Makes a rank of the trace-viewer JSON that JAX and TensorFlow write. Its events have no
/// category: what one is follows from the names of its process and its line, which may come after
/// it.
class XlaImporter {
 public:
  explicit XlaImporter(std::string file) : builder_(std::move(file)) {}

  void add(const Event& event);

  /// Whether a process is named as XLA's profiler names them.
  [[nodiscard]] bool recognised() const;

  Rank finish(int rank, const Damage& damage, Source& source) &&;

 private:
  struct Line {
    std::string name;
    std::vector<GpuOp> events;  // In the form that has room for all that either side needs.
    std::vector<Interval> steps;
  };

  void add_stream(int device, std::int64_t tid, const Line& line);
  void add_host_line(std::int64_t pid, std::int64_t tid, const Line& line);

  RankBuilder builder_;
  std::map<std::int64_t, std::string> processes_;
  std::map<std::pair<std::int64_t, std::int64_t>, Line> lines_;
  std::size_t events_ = 0;
};

}  // namespace stoker::import
