#include "tune/sweep_table.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"

namespace stoker::tune {
namespace {

using Stored = nlohmann::ordered_json;

constexpr int kSweepFormat = 1;
constexpr std::size_t kLargestSweep = 16 << 20;
constexpr double kFullestShare = 0.85;
constexpr double kKneeShare = 0.9;

template <typename Value>
Stored stored(const std::optional<Value>& value) {
  return value ? Stored(*value) : Stored{};
}

template <typename Value>
void load(const Stored& json, const char* key, std::optional<Value>& value) {
  if (!json.at(key).is_null()) value = json.at(key).get<Value>();
}

Cell cell_from(const Stored& json) {
  Cell cell{.batch = json.at("batch"),
            .precision = json.at("precision"),
            .reason = json.at("reason"),
            .ranks = json.at("ranks")};
  for (const CellStatus status : kEvery<CellStatus>) {
    if (json.at("status").get<std::string>() == kCellStatusNames[status]) cell.status = status;
  }
  load(json, "samples_per_second", cell.samples_per_second);
  load(json, "peak_memory_bytes", cell.peak_memory_bytes);
  load(json, "capacity_bytes", cell.capacity_bytes);
  load(json, "seconds_to_target", cell.seconds_to_target);
  load(json, "steps", cell.steps);
  load(json, "gpu", cell.gpu);
  return cell;
}

}  // namespace

const Cell* SweepTable::find(std::int64_t batch, const std::string& precision) const {
  const auto cell = std::ranges::find_if(
      cells, [&](const Cell& c) { return c.batch == batch && c.precision == precision; });
  return cell == cells.end() ? nullptr : &*cell;
}

std::string SweepTable::device() const {
  const auto cell = std::ranges::find_if(cells, [](const Cell& c) { return c.gpu.has_value(); });
  return cell == cells.end() ? host : *cell->gpu;
}

bool SweepTable::has_headroom(const Cell& cell) const {
  if (cell.capacity_bytes)
    return cell.peak_memory_bytes.value_or(0) <= kFullestShare * *cell.capacity_bytes;
  return std::ranges::none_of(cells, [&](const Cell& other) {
    return other.status == CellStatus::kOom && other.precision == cell.precision &&
           other.batch <= 2 * cell.batch;
  });
}

const Cell* SweepTable::best() const {
  const auto merit = [&](const Cell& cell) {
    return std::tuple{
        cell.status == CellStatus::kOk, has_headroom(cell),
        cell.seconds_to_target ? -*cell.seconds_to_target : cell.samples_per_second.value_or(0)};
  };
  const auto cell = std::ranges::max_element(cells, {}, merit);
  return cell == cells.end() || cell->status != CellStatus::kOk ? nullptr : &*cell;
}

const Cell* SweepTable::knee() const {
  const Cell* knee = best();
  if (knee == nullptr || !knee->samples_per_second) return nullptr;
  const double enough = kKneeShare * *knee->samples_per_second;
  for (const Cell& cell : cells) {
    if (cell.status == CellStatus::kOk && cell.precision == knee->precision &&
        cell.batch < knee->batch && cell.samples_per_second >= enough)
      knee = &cell;
  }
  return knee;
}

Stored cell_json(const Cell& cell) {
  return {{"batch", cell.batch},
          {"precision", cell.precision},
          {"status", kCellStatusNames[cell.status]},
          {"samples_per_second", stored(cell.samples_per_second)},
          {"peak_memory_bytes", stored(cell.peak_memory_bytes)},
          {"capacity_bytes", stored(cell.capacity_bytes)},
          {"seconds_to_target", stored(cell.seconds_to_target)},
          {"steps", stored(cell.steps)},
          {"gpu", stored(cell.gpu)},
          {"ranks", cell.ranks},
          {"reason", cell.reason}};
}

SweepTable read_sweep(const std::filesystem::path& folder) {
  const std::filesystem::path file =
      std::filesystem::is_directory(folder) ? folder / kSweepFile : folder;
  try {
    const Stored json = Stored::parse(read_whole(file, kLargestSweep));
    if (json.at("format") != kSweepFormat)
      throw Error{file.string() + " was written by a later stoker", "Update stoker."};
    SweepTable table{json.at("command"), json.at("measured_by"), json.at("host")};
    for (const Stored& cell : json.at("cells")) table.cells.push_back(cell_from(cell));
    return table;
  } catch (const Stored::exception& error) {
    throw Error{file.string() + " holds no sweep: " + error.what(),
                "Name a folder that stoker sweep made."};
  }
}

void write_sweep(const std::filesystem::path& folder, const SweepTable& table) {
  Stored json{{"format", kSweepFormat},
              {"command", table.command},
              {"measured_by", table.measured_by},
              {"host", table.host},
              {"cells", Stored::array()}};
  for (const Cell& cell : table.cells) json["cells"].push_back(cell_json(cell));
  write_whole(folder / kSweepFile,
              json.dump(2, ' ', false, Stored::error_handler_t::replace) + "\n");
}

}  // namespace stoker::tune
