#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analysis/views/view.h"

namespace stoker::analysis {

/// A view in which each rank has rows of its own. They come by rank, after a column "rank".
std::unique_ptr<View> rows_by_rank(std::vector<std::string> columns,
                                   void (*add_rows)(const AnalysedRank&, std::vector<Row>&));

}  // namespace stoker::analysis
