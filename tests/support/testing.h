#pragma once

#include <catch2/catch_test_macros.hpp>
#include <chrono>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "base/temporary_folder.h"
#include "base/time.h"

namespace stoker::testing {

using namespace std::chrono_literals;

constexpr Interval between(Duration begin, Duration end) { return {Instant{begin}, Instant{end}}; }

/// Runs `property` on a hundred cases from a fixed seed, and fails the test with the smallest case
/// for which it returns false.
void check_property(const std::function<bool()>& property);

/// Inside a property: a number from `least` to `most`, both included.
int pick(int least, int most);

/// Makes the folders that it needs.
void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace stoker::testing
