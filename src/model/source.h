#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/enum_map.h"
#include "base/error.h"
#include "base/time.h"

namespace stoker {

enum class Format : std::uint8_t { kStoker, kKineto, kNsys, kJax, kLast = kJax };

inline constexpr EnumMap<Format, std::string_view> kFormatNames{
    {"stoker", "kineto", "nsys", "jax"}};

/// The command that a recording was made of.
struct Job {
  std::string recording;  ///< The folder.
  std::vector<std::string> command;
  std::string directory;
  std::optional<Duration> started;  ///< Unix time.
  std::optional<int> exit_code;
  std::optional<int> signal;
  std::optional<Duration> duration;  ///< None while it runs, or if stoker was killed with it.
};

/// What reading an input found out beyond its ranks.
struct Source {
  Format format = Format::kStoker;
  bool complete = true;
  std::vector<Warning> warnings;
  std::optional<Job> job;

  /// A warning about something lost.
  void add_damage(std::string id, std::string message) {
    complete = false;
    warnings.push_back({std::move(id), std::move(message)});
  }
};

}  // namespace stoker
