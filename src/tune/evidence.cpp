#include "tune/evidence.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>
#include "base/files.h"
#include "base/text.h"

namespace stoker::tune {
namespace {

// A gradient scaler skips up to this many updates while it finds its scale.
constexpr std::size_t kSkipsAtStart = 16;

void add_notes(const nlohmann::json& notes, Evidence& evidence) {
  for (const auto& [name, why] : notes.at("refused").items()) evidence.refused[name] = why;
  if (notes.at("turns") == 0) return;
  RankEvidence own;
  for (const nlohmann::json& loss : notes.at("losses"))
    own.losses.push_back(loss.is_null() ? NAN : loss.get<double>());
  for (const nlohmann::json& pass : notes.at("passes")) {
    own.loaders[pass.at("key")].push_back(
        {pass.at("dataset"), pass.at("indices"), pass.at("contents"), pass.at("complete")});
  }
  // Of processes that are no ranks of one job, the one that trained longest counts.
  RankEvidence& kept = evidence.ranks[notes.at("rank")];
  if (own.losses.size() >= kept.losses.size()) kept = std::move(own);
  for (const auto& [name, site] : notes.at("applied").items()) {
    std::optional<Site>& place = evidence.applied[name];
    if (!site.is_null()) place = Site{site.at(0), site.at(1), site.at(2)};
  }
  evidence.world = std::max<std::size_t>(evidence.world, notes.at("ranks"));
  evidence.turns = std::max<std::size_t>(evidence.turns, notes.at("turns"));
  evidence.stopped += notes.at("stopped") == true ? 1 : 0;
  evidence.updates = notes.at("updates");
  evidence.skipped = notes.at("skipped");
  evidence.batch_bytes = std::max<double>(evidence.batch_bytes, notes.at("batch_bytes"));
  if (notes.at("gpu").is_null()) return;
  evidence.gpu = notes.at("gpu").get<std::string>();
  evidence.gpu_bytes = notes.at("gpu_bytes").get<double>();
  evidence.gpu_peak_bytes =
      std::max<double>(evidence.gpu_peak_bytes.value_or(0), notes.at("gpu_peak_bytes"));
}

}  // namespace

std::vector<std::filesystem::path> notes_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  for (const std::string& name : entries_of(folder)) {
    if (name.starts_with("notes-") && name.ends_with(".json")) files.push_back(folder / name);
  }
  std::ranges::sort(files);
  return files;
}

Evidence read_evidence(const std::filesystem::path& folder) {
  Evidence evidence;
  for (const std::filesystem::path& file : notes_in(folder))
    add_notes(nlohmann::json::parse(read_or_empty(file)), evidence);
  const std::string log = read_or_empty(folder / "draws.log");
  const std::vector<std::string_view> states = lines_of(log);
  evidence.draws = states.size();
  evidence.repeated_draws = states.size() - std::set(states.begin(), states.end()).size();
  return evidence;
}

std::optional<std::string> numerical_fault(const Evidence& evidence) {
  for (const auto& [rank, own] : evidence.ranks) {
    const auto first =
        std::ranges::find_if(own.losses, [](double loss) { return std::isnan(loss); });
    if (first != own.losses.end())
      return fmt::format("the loss is not finite in step {}", first - own.losses.begin());
  }
  if (evidence.skipped > kSkipsAtStart && 2 * evidence.skipped > evidence.updates)
    return fmt::format("the gradient scaler skipped {} of {} updates", evidence.skipped,
                       evidence.updates);
  return std::nullopt;
}

}  // namespace stoker::tune
