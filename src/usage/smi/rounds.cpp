#include "usage/smi/rounds.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.h"
#include "base/statistics.h"

namespace stoker::usage::smi {
namespace {

constexpr double kLongestStepInRound = 0.25;
constexpr std::size_t kMostGpusOfHost = 32;

}  // namespace

std::vector<std::vector<Sample>> split_in_turn(const std::vector<Sample>& rows, std::size_t gpus) {
  std::vector<std::vector<Sample>> each(std::min(gpus, rows.size()));
  for (std::size_t i = 0; i < rows.size(); ++i) each[i % gpus].push_back(rows[i]);
  return each;
}

std::vector<std::vector<Sample>> split_by_time(const std::vector<Sample>& rows,
                                               const std::string& file) {
  if (rows.size() < 2) return split_in_turn(rows, 1);
  std::vector<double> steps(rows.size() - 1);
  for (std::size_t i = 0; i < steps.size(); ++i) steps[i] = std::abs(rows[i + 1].at - rows[i].at);
  std::vector<double> sorted = steps;
  const auto large =
      sorted.end() - 1 - static_cast<std::ptrdiff_t>(sorted.size() / (2 * kMostGpusOfHost));
  std::ranges::nth_element(sorted, large);
  // Of one round alone, no step is large.
  const double limit = std::clamp(*large / 4, 0.01, kLongestStepInRound);

  std::vector<std::size_t> places(rows.size());
  std::map<std::size_t, std::size_t> rows_by_size;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i > 0 && steps[i - 1] < limit) places[i] = places[i - 1] + 1;
    if (i == steps.size() || steps[i] >= limit) rows_by_size[places[i] + 1] += places[i] + 1;
  }
  const std::size_t gpus = key_of_largest(rows_by_size).value_or(1);
  if (gpus == 1) return split_in_turn(rows, 1);
  if (gpus > kMostGpusOfHost ||
      std::ranges::all_of(rows, [](const Sample& row) { return row.at == std::floor(row.at); })) {
    throw Error{file + " has several rows for each time, and no column that names their GPU",
                "Say how many GPUs it is of, as in --gpus 1, or log the column index too."};
  }
  std::vector<std::vector<Sample>> each(gpus);
  for (std::size_t i = 0; i < rows.size(); ++i) each[places[i] % gpus].push_back(rows[i]);
  return each;
}

}  // namespace stoker::usage::smi
