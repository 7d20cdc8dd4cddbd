#pragma once

#include <optional>
#include <vector>

#include "model/rank.h"

namespace stoker::analysis {

/// The part of a Python stack that a user would recognise.
struct UserStack {
  /// Outermost first. Where no line is the user's own, the first one in an installed library.
  std::vector<Site> calls;
  bool makes_batch = false;   ///< Inside a loader's fetcher; then `calls` begins there.
  bool in_framework = false;  ///< The last of `calls` is in a call of PyTorch or of a trainer.
};

/// Reads a rank's frames, and remembers what it has read.
class UserCode {
 public:
  explicit UserCode(const Rank& rank);

  const UserStack& stack_of(FrameId frame);

 private:
  enum class Origin : std::uint8_t { kUser, kLibrary, kFramework, kFetcher, kPython };

  static Origin origin_of(std::string_view file);
  [[nodiscard]] Site site_of(const Frame& frame) const;

  const Rank* rank_;
  ByName<Origin> origin_;
  std::unordered_map<FrameId, UserStack> known_;
};

}  // namespace stoker::analysis
