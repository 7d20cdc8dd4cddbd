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
  /// A rank that was not asked for, and gets no row.
  virtual void add_for_comparison(const AnalysedRank& /*analysed*/) {}
  /// The table's name is filled in by the caller.
  virtual Table finish() = 0;
};

struct ViewEntry {
  std::string_view name;
  std::string_view summary;
  std::unique_ptr<View> (*make)();
  bool grows_with_run = false;  ///< Then it is made only when asked for by name.
};

std::span<const ViewEntry> all_views();

std::unique_ptr<View> kernels_view();
std::unique_ptr<View> classes_view();
std::unique_ptr<View> precision_view();
std::unique_ptr<View> tensor_cores_view();
std::unique_ptr<View> operators_view();
std::unique_ptr<View> ranges_view();
std::unique_ptr<View> copies_view();
std::unique_ptr<View> calls_view();
std::unique_ptr<View> syncs_view();
std::unique_ptr<View> os_calls_view();
std::unique_ptr<View> launches_view();
std::unique_ptr<View> queues_view();
std::unique_ptr<View> gaps_view();
std::unique_ptr<View> overlap_view();
std::unique_ptr<View> collectives_view();
std::unique_ptr<View> waits_view();
std::unique_ptr<View> sequences_view();
std::unique_ptr<View> memory_view();
std::unique_ptr<View> metrics_view();
std::unique_ptr<View> roofline_view();
std::unique_ptr<View> lines_view();
std::unique_ptr<View> blocking_view();
std::unique_ptr<View> steps_view();

}  // namespace stoker::analysis
