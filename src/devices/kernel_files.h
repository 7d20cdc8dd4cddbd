#pragma once

// Figures in the small text files of /proc and /sys. Whatever is absent is unknown.

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace stoker::devices {

/// The word with this index, as a number.
std::optional<double> word_number(std::string_view text, std::size_t index = 0);
/// The number after the first `key`.
std::optional<double> number_after(std::string_view text, std::string_view key);

inline std::optional<double> times(std::optional<double> value, double factor) {
  return value ? std::optional{*value * factor} : std::nullopt;
}

/// Turns totals that only grow into rates.
class Rates {
 public:
  /// Per second since the last total of this name. Unknown the first time, and if it has shrunk.
  std::optional<double> of(const std::string& name, std::optional<double> total,
                           std::int64_t at_ns);
  void forget(const std::string& name) { last_.erase(name); }

 private:
  std::map<std::string, std::pair<double, std::int64_t>> last_;
};

}  // namespace stoker::devices
