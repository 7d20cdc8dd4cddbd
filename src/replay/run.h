#pragma once

#include <cmath>
#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "analysis/run.h"
#include "replay/step_time.h"

namespace stoker::replay {

/// A run played with no change.
struct Baseline {
  Duration measured{};  ///< The mean steady step; of ranks that meet, the longest.
  Duration replayed{};
  Nanos step = 0;                  ///< With a step's share of evaluation and of the first batch.
  Times path;                      ///< Adds up to `step`.
  std::optional<int> pacing_rank;  ///< Of ranks that meet, the one that has most of the path.
  std::size_t steps = 0;           ///< That were played.
  std::vector<std::string> notes;  ///< What was inferred or kept as it was.

  /// By how many times the two differ, as a logarithm.
  [[nodiscard]] double misfit() const {
    return std::abs(std::log(nanos(replayed + Duration{1}) / nanos(measured + Duration{1})));
  }
};

struct ReplayedRun : analysis::AnalysedRun {
  std::vector<Scene> scenes;
  std::vector<Played> unchanged;     ///< For each scene.
  std::optional<Baseline> baseline;  ///< Nothing without scenes,
  std::string why_no_replay;         ///< and then why.

  /// How much of the run a scene stands for. They add up to 1.
  [[nodiscard]] double weight_of(const Scene& scene) const;
  [[nodiscard]] std::vector<const Script*> scripts() const;
  /// Of the rank and window that `summary` is of, if that was kept.
  [[nodiscard]] const Script* script_of(const analysis::RankSummary& summary) const;
};

/// Analyses ranks as they are read, and keeps the scripts of a few: the lowest ranks, and those
/// that wait least in collectives, since they set the pace.
class RunReplayer {
 public:
  explicit RunReplayer(analysis::Request request) : analyser_(std::move(request)) {}

  /// May be called from several threads at once.
  void add(const Rank& rank, const analysis::RankObserver& also = {});
  ReplayedRun finish(Source source) &&;

 private:
  struct Kept {
    Script script;
    Nanos communication;
  };

  void keep(Script script);

  analysis::RunAnalyser analyser_;
  std::mutex mutex_;  // Guards the next two.
  std::vector<Kept> kept_;
  std::string why_none_;
};

/// Reads a recording or traces, as `import::read` does, and analyses and replays them.
ReplayedRun read_run(const std::vector<std::filesystem::path>& paths, analysis::Request request,
                     const analysis::RankObserver& also = {});

}  // namespace stoker::replay
