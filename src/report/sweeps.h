#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/json_values.h"
#include "report/terminal/style.h"
#include "tune/score.h"
#include "tune/sweep_table.h"

namespace stoker::report {

struct PricedSweep {
  std::string path;
  tune::SweepTable table;
  std::optional<double> price;  ///< Of an hour of one GPU, or of the host.
};

/// The keys of the first, and under "sweeps" those of each.
Json sweeps_json(const std::vector<PricedSweep>& sweeps);
std::string sweeps_text(const std::vector<PricedSweep>& sweeps, Style style);

Json score_json(const tune::Score& score);
std::string score_text(const tune::Score& score, Style style);

}  // namespace stoker::report
