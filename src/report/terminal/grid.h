#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/terminal/style.h"

namespace stoker::report {

/// Rows of texts; the first has the headings.
using Cells = std::vector<std::vector<std::string>>;

/// Indented columns, each to the left or right as `sides` says with "l" or "r". Texts are made
/// printable, and the widest on the left are cut until the rows fit.
std::string grid(const Cells& cells, std::string_view sides, const Style& style);

}  // namespace stoker::report
