#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "analysis/progress.h"
#include "wire/decoder.h"

namespace stoker::monitor {

/// Follows one process's file of a recording as it is written.
class Follower {
 public:
  explicit Follower(const std::filesystem::path& file) : file_(file) {}

  /// Throws if the file cannot be read.
  void update();

  [[nodiscard]] std::optional<analysis::Progress> progress() const { return meter_.progress(); }
  [[nodiscard]] bool has_ended() const { return ended_; }

 private:
  void take(const wire::Phase& phase);
  void take(const wire::Stretch& stretch);

  wire::EventFile file_;
  std::optional<wire::PhaseType> step_sign_;
  std::uint32_t training_thread_ = 0;
  analysis::ProgressMeter meter_;
  std::uint64_t fetched_ = 0;  // Samples of the step under way, by the loader and by the model.
  std::uint64_t forwarded_ = 0;
  bool ended_ = false;
};

}  // namespace stoker::monitor
