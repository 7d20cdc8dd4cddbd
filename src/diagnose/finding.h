#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/time.h"
#include "model/phase.h"
#include "replay/prediction.h"

namespace stoker::diagnose {

struct Share {
  double fraction;
  friend bool operator==(const Share&, const Share&) = default;
};

struct Bytes {
  std::int64_t count;
  friend bool operator==(const Bytes&, const Bytes&) = default;
};

/// A speed-up, or any other "times".
struct Factor {
  double times;
  friend bool operator==(const Factor&, const Factor&) = default;
};

/// Rules give figures with their units; `report` spells them.
using Figure = std::variant<Duration, Share, Bytes, Factor, std::int64_t, std::string, Site>;

/// Words of ours, with a figure for each `{}`.
struct Sentence {
  std::string pattern;
  std::vector<Figure> figures;

  Sentence& operator+=(const Sentence& more) {
    pattern += more.pattern;
    figures.insert(figures.end(), more.figures.begin(), more.figures.end());
    return *this;
  }
};

constexpr std::int64_t count(std::integral auto number) {
  return static_cast<std::int64_t>(number);
}

struct Finding {
  std::string_view id;
  std::string title;
  /// The run in one sentence, if this is its worst problem and the ledgers do not say it as well.
  std::optional<Sentence> verdict;
  std::vector<Sentence> evidence;
  std::vector<Site> where;
  std::vector<int> ranks;
  Sentence fix;
  /// Measured on the worst of `ranks`, and as a share of its steady steps.
  Duration lost{};
  double lost_share = 0;

  changes::Changes changes;  ///< The fix, for the replay. None where it cannot be predicted.
  std::optional<replay::Prediction> predicted;
  Sentence unpredicted;  ///< What is said in place of a prediction; may be empty.
  /// Every job has this much of it, so it is shown only when all are asked for.
  bool ordinary = false;
  bool stalls = false;  ///< The host does something else than feed the GPU.
  /// Its fix lets the host run ahead, which would hide such stalls too. That gain is theirs.
  bool overlaps = false;
  bool keeps_place = false;  ///< Its loss is so plain to see that even a small gain is news.
  bool waits_turn = false;   ///< It is not the trouble yet, and is left to the plan.
  std::vector<std::string_view> defers;  ///< Findings that wait their turn while it is shown.
  std::vector<std::string_view> covers;  ///< Findings that would name the same cause again.

  /// What it is ranked by: its prediction or, without one, the time that it loses.
  [[nodiscard]] double worth() const {
    return predicted ? predicted->speedup : 1 / std::max(1 - lost_share, 1e-3);
  }
};

}  // namespace stoker::diagnose
