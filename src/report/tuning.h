#pragma once

#include <string>

#include "report/json_values.h"
#include "report/terminal/style.h"
#include "tune/search.h"

namespace stoker::report {

Json tuning_json(const tune::Tuning& tuning);
std::string tuning_text(const tune::Tuning& tuning, const std::vector<std::string>& command,
                        Style style);

}  // namespace stoker::report
