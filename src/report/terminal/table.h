#pragma once

#include <cstddef>
#include <string>

#include "analysis/table.h"
#include "report/terminal/style.h"

namespace stoker::report {

/// A view's title and its first rows. Long names are cut, and then the last columns left out, until
/// it fits the width.
std::string table_text(const analysis::Table& table, std::size_t most_rows, const Style& style);

}  // namespace stoker::report
