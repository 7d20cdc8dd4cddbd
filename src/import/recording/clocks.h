#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "base/time.h"
#include "import/recording/survey.h"

namespace stoker::import {

/// What to add to each other host's clock to get that of the lowest rank's host. A collective ends
/// at one time on every rank, so the shift is the median distance between the ends of the same
/// ones. Nothing for a host whose collectives are too few or do not agree.
std::map<std::string, std::optional<Duration>> clock_shifts(std::span<const ProcessFacts> ranks);

}  // namespace stoker::import
