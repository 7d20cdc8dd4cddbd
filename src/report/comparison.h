#pragma once

#include <string>

#include "compare/comparison.h"
#include "report/json_values.h"
#include "report/terminal/style.h"

namespace stoker::report {

Json comparison_json(const compare::Comparison& comparison);
std::string comparison_text(const compare::Comparison& comparison, Style style);
/// For a pull request.
std::string comparison_markdown(const compare::Comparison& comparison);

/// "1.52x (1.40 to 1.66)".
std::string spell_estimate(const compare::Estimate& estimate);

}  // namespace stoker::report
