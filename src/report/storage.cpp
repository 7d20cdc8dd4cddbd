#include "report/storage.h"

#include <fmt/format.h>

#include "base/text.h"
#include "report/terminal/grid.h"
#include "report/terminal/page.h"

namespace stoker::report {
namespace {

using storage::Limit;
using storage::Reading;
using storage::Survey;
using Remarks = std::vector<std::pair<std::string, std::string>>;

std::string rate_text(double bytes_per_second) { return spell_amount(bytes_per_second, "B/s"); }
std::string size_text(auto bytes) { return spell_amount(static_cast<double>(bytes), "B"); }

std::string block_text(std::int64_t bytes) {
  if (bytes % (1 << 20) == 0) return fmt::format("{}MiB", bytes >> 20);
  return bytes % 1024 == 0 ? fmt::format("{}KiB", bytes >> 10) : fmt::format("{}B", bytes);
}

const Reading& fastest_of(const std::vector<Reading>& curve) {
  return *std::ranges::max_element(curve, {}, &Reading::bytes_per_second);
}

bool is_cold(const Survey& survey) {
  return std::ranges::count(survey.warnings, "not-cold", &Warning::id) == 0;
}

std::optional<bool> fits_in_memory(const Survey& survey) {
  return survey.cache_bytes
             ? std::optional{static_cast<double>(survey.bytes) <= *survey.cache_bytes}
             : std::nullopt;
}

std::string storage_summary(const Survey& survey) {
  if (const std::optional<storage::Feeding>& feeding = survey.feeding) {
    const std::string fed =
        fmt::format("{} predicted to feed {}",
                    is_cold(survey) ? "This storage is" : "From memory, this data is",
                    feeding->gpus_fed == 0 ? "no GPU" : counted(feeding->gpus_fed, "GPU"));
    const std::string best = counted(fastest_of(survey.cold).readers, "reader");
    if (feeding->limit == Limit::kReaders)
      return fmt::format("{}, but {} cannot feed {}: that takes {}.", fed,
                         counted(feeding->readers, "reader"), counted(feeding->gpus, "GPU"),
                         feeding->readers_needed.value_or(1));
    return fmt::format("{} with up to {}{}.", fed, best,
                       feeding->limit == Limit::kDevice ? ": the device is the limit" : "");
  }
  const Reading& cold = fastest_of(survey.cold);
  return fmt::format("{}, this data is read at up to {}{}.",
                     is_cold(survey) ? "Cold" : "From memory", rate_text(cold.bytes_per_second),
                     survey.pattern.of_shards
                         ? ""
                         : ", or " + spell_number(cold.files_per_second) + " files a second");
}

std::optional<std::string> stage_command(const Survey& survey) {
  if (!survey.ingest || !survey.ingest->best) return std::nullopt;
  const storage::IngestTrial& best = *survey.ingest->best;
  std::string limit = rate_text(std::min(best.limit.value_or(best.written), best.written));
  std::erase(limit, ' ');
  return fmt::format(
      "stoker stage SOURCE {} --block {} --limit {}",
      shell_word(
          (std::filesystem::absolute(survey.scratch / "..").lexically_normal() / "next").string()),
      block_text(best.block_bytes), limit);
}

void remark_on_feeding(const storage::Demand& demand, const storage::Feeding& feeding,
                       Remarks& remarks) {
  std::string needs = fmt::format("{} for {}", rate_text(feeding.needed_bytes_per_second),
                                  counted(feeding.gpus, "GPU"));
  if (demand.samples_per_second) {
    needs += fmt::format(
        ", each taking {} samples/s of {} ({})", spell_number(*demand.samples_per_second),
        size_text(demand.bytes_per_second / *demand.samples_per_second), demand.basis);
  }
  remarks.emplace_back("Needed", needs);
  remarks.emplace_back(
      "Reached",
      fmt::format("{} with {}: a predicted accelerator utilization of {}, where 90% passes",
                  rate_text(feeding.reached_bytes_per_second), counted(feeding.readers, "reader"),
                  spell_share(feeding.utilization)));
  if (feeding.limit == Limit::kReaders) {
    const int readers = feeding.readers_needed.value_or(1);
    remarks.emplace_back(
        "Try",
        fmt::format("DataLoader(..., num_workers={}): the readers are the limit, and {} pass",
                    (readers + feeding.gpus - 1) / feeding.gpus, readers));
  } else if (feeding.limit == Limit::kDevice) {
    remarks.emplace_back(
        "Try",
        "No number of readers keeps up. Copy the data to a faster disk with stoker stage, or make "
        "it smaller; small files are read faster when packed into shards.");
  }
  if (demand.cores && demand.memory_bytes) {
    remarks.emplace_back(
        "Each GPU",
        fmt::format(
            "is predicted to need {:.1f} cores, decoding included, and {} of memory to stay fed",
            *demand.cores, size_text(*demand.memory_bytes)));
  }
}

std::string ingest_remark(const storage::Ingest& ingest) {
  const char* const victim = ingest.of_job ? "the job" : "reading";
  std::string text =
      ingest.best
          ? fmt::format("The fastest that costs {} under 2% is {} in blocks of {}.", victim,
                        rate_text(ingest.best->written), block_text(ingest.best->block_bytes))
          : fmt::format("No rate that was tried costs {} under 2%.", victim);
  if (ingest.noise > storage::kHarmlessCost)
    text += fmt::format(
        " Readings without a writer differ by {}, so this is {}; a longer --time steadies it.",
        spell_share(ingest.noise.value_or(0)),
        ingest.noise > 5 * storage::kHarmlessCost ? "inconclusive" : "rough");
  return text;
}

Remarks remarks_on(const Survey& survey) {
  const storage::Pattern& pattern = survey.pattern;
  Remarks remarks{
      {"Data",
       fmt::format(
           "{}, {}, read {}", counted(survey.files, "file"), size_text(survey.bytes),
           !pattern.of_shards
               ? (pattern.shuffled ? "whole and shuffled" : "whole and in order")
               : (pattern.shuffled ? "shuffled, in records of " : "in order, in blocks of ") +
                     block_text(pattern.block_bytes))}};
  if (const std::optional<bool> fits = fits_in_memory(survey)) {
    remarks.emplace_back(
        "Memory",
        fmt::format(
            fmt::runtime(
                *fits ? "It fits in the {} that there is for caching: only a first epoch reads cold"
                      : "It does not fit in the {} that there is for caching: every epoch reads "
                        "cold"),
            size_text(survey.cache_bytes.value_or(0))));
  }
  if (survey.cold.size() > 1) {
    const Reading& enough = storage::enough_of(survey.cold);
    remarks.emplace_back("Readers",
                         &enough == &survey.cold.back()
                             ? fmt::format("More than {} may be faster still", enough.readers)
                             : counted(enough.readers, "reaches", "reach") +
                                   " 90% of the best rate, without decoding");
  }
  if (survey.demand && survey.feeding) remark_on_feeding(*survey.demand, *survey.feeding, remarks);
  if (const std::optional<storage::CheckpointWrite>& write = survey.checkpoint) {
    remarks.emplace_back("Saving",
                         fmt::format("A checkpoint of {} takes {} ({}), {} of it in fsync",
                                     size_text(write->bytes), spell_seconds(write->seconds),
                                     rate_text(static_cast<double>(write->bytes) / write->seconds),
                                     spell_seconds(write->sync_seconds)));
  }
  if (survey.ingest) remarks.emplace_back("Ingest", ingest_remark(*survey.ingest));
  return remarks;
}

Json reading_json(const Reading& reading) {
  return {{"readers", reading.readers},
          {"bytes_per_second", reading.bytes_per_second},
          {"files_per_second", reading.files_per_second},
          {"cached_fraction", json_of(reading.cached_fraction)},
          {"latency_p50_us", json_of(reading.median)},
          {"latency_p95_us", json_of(reading.p95)},
          {"latency_p99_us", json_of(reading.p99)}};
}

Json ingest_trial_json(const storage::IngestTrial& trial) {
  return {{"block_bytes", trial.block_bytes},
          {"limit_bytes_per_second", json_of(trial.limit)},
          {"written_bytes_per_second", trial.written},
          {"cost_percent", 100 * trial.cost},
          {"rounds", trial.rounds}};
}

Json feeding_json(const storage::Demand& demand, const storage::Feeding& feeding) {
  return {{"gpus_fed", feeding.gpus_fed},
          {"limit", storage::kLimitNames[feeding.limit]},
          {"gpus", feeding.gpus},
          {"readers", feeding.readers},
          {"readers_needed", json_of(feeding.readers_needed)},
          {"needed_bytes_per_second", feeding.needed_bytes_per_second},
          {"reached_bytes_per_second", feeding.reached_bytes_per_second},
          {"accelerator_utilization_percent", 100 * feeding.utilization},
          {"samples_per_second_per_gpu", json_of(demand.samples_per_second)},
          {"cores_per_gpu", json_of(demand.cores)},
          {"memory_bytes_per_gpu", json_of(demand.memory_bytes)}};
}

}  // namespace

std::string ingest_trial_text(const storage::IngestTrial& trial) {
  return fmt::format("writing {} in blocks of {} costs {:.1f}%", rate_text(trial.written),
                     block_text(trial.block_bytes), 100 * trial.cost);
}

Json storage_json(const Survey& survey) {
  Json json{
      {"schema", kSchema},
      {"path", survey.folder.string()},
      {"summary", storage_summary(survey)},
      {"files", survey.files},
      {"bytes", survey.bytes},
      {"layout", survey.pattern.of_shards ? "shards" : "files"},
      {"order", survey.pattern.shuffled ? "shuffled" : "sequential"},
      {"block_bytes", survey.pattern.block_bytes},
      {"cached_fraction_at_start", json_of(survey.cached_at_start)},
      {"memory_for_cache_bytes", json_of(survey.cache_bytes)},
      {"fits_in_memory", json_of(fits_in_memory(survey))},
      {"enough_readers", storage::enough_of(survey.cold).readers},
      {"cold", reading_json(fastest_of(survey.cold))},
      {"warm", reading_json(fastest_of(survey.warm))},
      {"curves",
       {{"cold", array_of(survey.cold, reading_json)},
        {"warm", array_of(survey.warm, reading_json)}}},
      {"predicted",
       survey.demand && survey.feeding ? feeding_json(*survey.demand, *survey.feeding) : Json{}},
      {"checkpoint", nullptr},
      {"ingest", nullptr},
      {"remarks", array_of(remarks_on(survey),
                           [](const auto& remark) {
                             return Json{{"label", remark.first}, {"text", remark.second}};
                           })},
      {"warnings", array_of(survey.warnings, warning_json)}};
  if (const std::optional<storage::CheckpointWrite>& write = survey.checkpoint) {
    json["checkpoint"] = {{"bytes", write->bytes},
                          {"seconds", write->seconds},
                          {"fsync_seconds", write->sync_seconds},
                          {"bytes_per_second", static_cast<double>(write->bytes) / write->seconds}};
  }
  if (const std::optional<storage::Ingest>& ingest = survey.ingest) {
    json["ingest"] = {{"load", ingest->of_job ? "job" : "readers"},
                      {"trials", array_of(ingest->trials, ingest_trial_json)},
                      {"best", ingest->best ? ingest_trial_json(*ingest->best) : Json{}},
                      {"noise_percent", json_of(devices::times(ingest->noise, 100))},
                      {"command", json_of(stage_command(survey))}};
  }
  return json;
}

std::string storage_text(const Survey& survey, const Style& style) {
  Page page{style};
  page.heading(storage_summary(survey));
  Cells cells{{"Readers", "Cold", "files/s", "median", "p99", "Warm", "files/s", "median"}};
  for (std::size_t i = 0; i < survey.cold.size(); ++i) {
    const Reading& cold = survey.cold[i];
    const Reading& warm = survey.warm[i];
    cells.push_back({std::to_string(cold.readers), rate_text(cold.bytes_per_second),
                     spell_number(cold.files_per_second), spell_duration(cold.median),
                     spell_duration(cold.p99), rate_text(warm.bytes_per_second),
                     spell_number(warm.files_per_second), spell_duration(warm.median)});
  }
  page.add("\n" + grid(cells, "rrrrrrrr", style) + "\n");
  for (const auto& [label, text] : remarks_on(survey)) page.line(label, text);
  if (const std::optional<std::string> command = stage_command(survey))
    page.add(fmt::format("\n{}\n   {}\n",
                         style.bold("To copy the next data set to this disk at that rate"),
                         printable(*command)));
  return page.take();
}

}  // namespace stoker::report
