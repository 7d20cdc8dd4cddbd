#pragma once

#include <catch2/catch_approx.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "diagnose/diagnosis.h"
#include "support/testing.h"

namespace stoker::testing {

/// The finding with this id, if a user would see it.
std::optional<diagnose::Finding> shown(std::string_view id, const replay::ReplayedRun& run);

diagnose::Answer what_if(const replay::ReplayedRun& run, std::string_view question);
double speedup(const replay::ReplayedRun& run, std::string_view question);
double gain(const diagnose::Finding& finding);

/// To within 1%: launches and calls of a few microseconds are left out of the sums on paper.
Catch::Approx about(double value);

std::string spelled(const diagnose::Sentence& sentence);

}  // namespace stoker::testing
