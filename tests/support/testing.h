#pragma once

#include <catch2/catch_test_macros.hpp>
#include <chrono>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "base/time.h"

namespace stoker::testing {

using namespace std::chrono_literals;

constexpr Interval between(Duration begin, Duration end) { return {Instant{begin}, Instant{end}}; }

/// Runs `property` on a hundred cases from a fixed seed, and fails the test with the smallest case
/// for which it returns false.
void check_property(const std::function<bool()>& property);

/// Inside a property: a number from `least` to `most`, both included.
int pick(int least, int most);

/// Removed again at the end of its scope.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  TemporaryFolder(TemporaryFolder&&) = delete;
  TemporaryFolder& operator=(TemporaryFolder&&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  void write(const std::filesystem::path& name, std::string_view bytes) const;

 private:
  std::filesystem::path path_;
};

}  // namespace stoker::testing
