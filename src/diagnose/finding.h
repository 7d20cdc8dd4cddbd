#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/time.h"
#include "model/phase.h"

namespace stoker::diagnose {

struct Share {
  double fraction;
  friend bool operator==(const Share&, const Share&) = default;
};

struct Bytes {
  std::int64_t count;
  friend bool operator==(const Bytes&, const Bytes&) = default;
};

/// Rules give figures with their units; `report` spells them.
using Figure = std::variant<Duration, Share, Bytes, std::int64_t, std::string, Site>;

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
  Sentence verdict;  ///< The run in one sentence, if this is its worst problem.
  std::vector<Sentence> evidence;
  std::vector<Site> where;
  std::vector<int> ranks;
  Sentence fix;
  /// Measured on the worst of `ranks`, and as a share of its steady steps.
  Duration lost{};
  double lost_share = 0;
};

}  // namespace stoker::diagnose
