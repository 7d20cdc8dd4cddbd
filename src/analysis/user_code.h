#pragma once

#include <optional>
#include <set>
#include <vector>

#include "model/rank.h"

namespace stoker::analysis {

/// The part of a Python stack that a user would recognise.
struct UserStack {
  /// Outermost first. Where no line is the user's own, the first one in an installed library.
  std::vector<Site> calls;
  bool makes_batch = false;   ///< Inside a loader's fetcher; then `calls` begins there.
  bool in_library = false;    ///< The last of `calls` is in a call of other Python code.
  bool in_framework = false;  ///< The last of `calls` is in a call of PyTorch or of a trainer.
};

/// Reads a rank's frames, and remembers what it has read.
class UserCode {
 public:
  explicit UserCode(const Rank& rank);

  const UserStack& stack_of(FrameId frame);

 private:
  enum class Origin : std::uint8_t { kUser, kLibrary, kFramework, kFetcher, kPython };

  static Origin origin_of_path(std::string_view file);
  Origin origin_of(const Frame& frame);
  [[nodiscard]] Site site_of(const Frame& frame) const;

  const Rank* rank_;
  ByName<Origin> origin_by_path_;
  std::set<std::string_view> own_packages_;
  std::unordered_map<FrameId, UserStack> known_;
};

}  // namespace stoker::analysis
