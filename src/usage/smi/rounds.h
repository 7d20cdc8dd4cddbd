#pragma once

// A log may name no GPU. nvidia-smi then wrote a row for each, in order, in every round.

#include <cstddef>
#include <string>
#include <vector>

#include "usage/state.h"

namespace stoker::usage::smi {

/// Each GPU's rows, told apart by their times: those of a round lie close together. Throws `Error`
/// if the times are too coarse to tell.
std::vector<std::vector<Sample>> split_by_time(const std::vector<Sample>& rows,
                                               const std::string& file);

std::vector<std::vector<Sample>> split_in_turn(const std::vector<Sample>& rows, std::size_t gpus);

}  // namespace stoker::usage::smi
