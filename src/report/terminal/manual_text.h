#pragma once

#include <string>
#include <vector>

#include "report/manual.h"
#include "report/terminal/style.h"

namespace stoker::report {

std::string manual_index(const std::vector<ManualEntry>& entries, Style style);
std::string manual_page(const ManualEntry& entry, Style style);

}  // namespace stoker::report
