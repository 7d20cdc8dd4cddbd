#pragma once

#include <string_view>

#include "diagnose/diagnosis.h"
#include "report/json_values.h"

namespace stoker::report {

/// The keys of `analyze --json` from "replay" to "energy". Files below `directory` are named
/// relative to it in text.
Json diagnosis_json(const replay::ReplayedRun& run, const diagnose::Diagnosis& diagnosis,
                    std::string_view directory);

}  // namespace stoker::report
