#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "diagnose/diagnosis.h"
#include "html/page.h"
#include "html/spots.h"
#include "timeline/step_columns.h"

namespace stoker::html {

/// About 10 MB of file.
inline constexpr std::size_t kEventsInFile = 1'200'000;

/// A run's report. The input is read twice: all of it for the answer, which then decides the ranks
/// and steps whose events are worth keeping.
class RunReport {
 public:
  /// Throws `Error` as reading does.
  RunReport(std::vector<std::filesystem::path> paths, analysis::Request request,
            const diagnose::Wishes& wishes);

  [[nodiscard]] const replay::ReplayedRun& run() const { return run_; }

  /// The page with the timelines of some ranks, of about `most_events` together. Without a limit it
  /// is the one to be served, and asks for each rank's `detail`.
  Page page(std::optional<std::size_t> most_events);

  /// What the last page's timeline lacks, as a sentence; empty if nothing.
  [[nodiscard]] const std::string& shortfall() const { return shortfall_; }

  /// Every event of `run().ranks[index]`; empty if that can no longer be read. May be called from
  /// several threads at once.
  std::string detail(std::size_t index);

 private:
  struct Overview {
    std::size_t events = 0;
    Interval time;  // In Unix time, where the input knows it.
    Duration shift{};
    std::vector<timeline::StepColumn> columns;
    std::optional<std::size_t> typical;
    std::vector<analysis::Step> slow;
  };
  using Reader = std::function<void(std::size_t index, const analysis::AnalysedRank&)>;

  void align();
  [[nodiscard]] Instant zero_of(std::size_t index, const Rank& rank) const;
  [[nodiscard]] std::vector<std::size_t> choose_ranks() const;
  [[nodiscard]] std::vector<Interval> wishes_for(const analysis::AnalysedRank& analysed,
                                                 const std::vector<Spot>& spots) const;
  std::vector<Spot> note_spots(std::size_t index, const analysis::AnalysedRank& analysed);
  void read_again(const std::vector<std::size_t>& indices, const Reader& take) const;
  [[nodiscard]] report::Json data(const std::vector<std::size_t>& held, bool served) const;

  std::vector<std::filesystem::path> paths_;
  analysis::Selection steps_;
  replay::ReplayedRun run_;
  diagnose::Diagnosis diagnosis_;
  std::vector<Overview> overviews_;  // For each of the run's ranks.
  Instant zero_;
  std::string shortfall_;
  std::mutex mutex_;                                                // Guards the next two.
  std::map<std::string_view, std::pair<std::size_t, Spot>> spots_;  // Timed from `zero_`.
  std::map<std::size_t, std::string> details_;                      // The last few asked for.
};

}  // namespace stoker::html
