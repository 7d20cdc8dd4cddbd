#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "analysis/selection.h"
#include "analysis/summary.h"
#include "analysis/table.h"
#include "analysis/views/view.h"
#include "model/source.h"

namespace stoker::analysis {

struct Request {
  Selection ranks;
  Selection steps;
  std::vector<std::string> views;
};

/// A whole job, analysed.
struct AnalysedRun {
  Source source;                   ///< With what analysis adds to the warnings.
  std::vector<RankSummary> ranks;  ///< By rank.
  std::vector<Table> views;

  /// Fewer than `ranks` has entries, where a rank was traced in several windows.
  [[nodiscard]] std::size_t distinct_ranks() const;
  [[nodiscard]] const Table* view(std::string_view name) const;
};

/// Sees each wanted rank while its events are still there, from several threads at once.
using RankObserver = std::function<void(const AnalysedRank&, const RankSummary&)>;

/// Analyses ranks as they are read, and keeps only their summaries.
class RunAnalyser {
 public:
  explicit RunAnalyser(Request request);

  /// May be called from several threads at once.
  void add(const Rank& rank, const RankObserver& also = {});

  /// Throws `Error` if the request picks no rank or no step.
  AnalysedRun finish(Source source) &&;

 private:
  struct OpenView {
    std::string_view name;
    std::unique_ptr<View> view;
    std::mutex mutex;
  };

  Request request_;
  std::deque<OpenView> views_;
  std::mutex mutex_;  // Guards the next two.
  std::vector<RankSummary> ranks_;
  std::vector<int> passed_over_;
};

}  // namespace stoker::analysis
