#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "analysis/analysed_rank.h"
#include "analysis/table.h"

namespace stoker::analysis {

/// Makes one table from a job's ranks, which it sees one at a time and in any order.
class View {
 public:
  View() = default;
  View(const View&) = delete;
  View& operator=(const View&) = delete;
  View(View&&) = delete;
  View& operator=(View&&) = delete;
  virtual ~View() = default;

  virtual void add(const AnalysedRank& analysed) = 0;
  /// The table's name is filled in by the caller.
  virtual Table finish() = 0;
};

struct ViewEntry {
  std::string_view name;
  std::string_view summary;
  std::unique_ptr<View> (*make)();
};

std::span<const ViewEntry> all_views();

std::unique_ptr<View> kernels_view();

}  // namespace stoker::analysis
