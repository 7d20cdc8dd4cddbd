#include "html/run_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <set>

#include "analysis/totals.h"
#include "base/files.h"
#include "base/secrets.h"
#include "base/statistics.h"
#include "base/text.h"
#include "html/excerpt.h"
#include "html/rank_detail.h"
#include "import/import.h"
#include "report/json.h"
#include "report/spelling.h"
#include "storage/survey.h"
#include "timeline/rows.h"

namespace stoker::html {
namespace {

constexpr std::size_t kRanksInFile = 16;
constexpr std::size_t kHeatColumns = 200;
constexpr std::size_t kMostHeatCells = 60'000;
constexpr std::size_t kWorstSteps = 8;
constexpr std::size_t kTypicalSteps = 3;
constexpr std::size_t kMostTableRows = 2000;
constexpr std::size_t kDetailsRemembered = 8;

/// Each cell is [first step, steps, mean duration, mean time in communication, 1 if steady]. Times
/// are in microseconds.
report::Json heat_json(const std::vector<timeline::StepColumn>& columns, std::size_t most) {
  report::Json cells = report::Json::array();
  const std::size_t stride = (columns.size() + most - 1) / most;
  for (std::size_t i = 0; i < columns.size(); i += stride) {
    timeline::StepColumn sum;
    for (std::size_t j = i; j < std::min(i + stride, columns.size()); ++j) {
      sum.count += columns[j].count;
      sum.duration += columns[j].duration;
      sum.waiting += columns[j].waiting;
    }
    cells.push_back(
        {columns[i].first, sum.count, std::llround(microseconds_of(mean(sum.duration, sum.count))),
         std::llround(microseconds_of(mean(sum.waiting, sum.count))), columns[i].steady ? 1 : 0});
  }
  return cells;
}

}  // namespace

RunReport::RunReport(std::vector<std::filesystem::path> paths, analysis::Request request,
                     const diagnose::Wishes& wishes)
    : paths_(std::move(paths)), steps_(request.steps) {
  std::map<std::pair<int, std::string>, Overview> found;
  run_ = replay::read_run(
      paths_, std::move(request),
      [&](const analysis::AnalysedRank& analysed, const analysis::RankSummary& summary) {
        const Rank& rank = analysed.rank();
        const Interval whole = timeline::whole_time(analysed);
        Overview overview{
            .events = timeline::count_events(rank, {whole.begin, whole.end + Duration{1}}),
            .time = {whole.begin + rank.clock_offset, whole.end + rank.clock_offset},
            .columns = timeline::step_columns(analysed, kHeatColumns)};
        if (const analysis::Step* const step = timeline::typical_step(analysed))
          overview.typical = step->number;
        for (const analysis::Step* step : timeline::slow_steps(analysed, kWorstSteps))
          overview.slow.push_back(*step);
        const std::scoped_lock lock{mutex_};
        found[{summary.rank, summary.file}] = std::move(overview);
      });
  diagnosis_ = diagnose::diagnose(run_, wishes);
  for (const analysis::RankSummary& rank : run_.ranks)
    overviews_.push_back(found[{rank.rank, rank.file}]);
  align();
}

/// Ranks that ran together by their clocks stay where those put them. Others have no common clock,
/// and begin where the first does.
void RunReport::align() {
  if (overviews_.empty()) return;
  const Interval first = overviews_.front().time;
  zero_ = first.begin;
  for (std::size_t i = 1; i < overviews_.size(); ++i) {
    Overview& own = overviews_[i];
    if (run_.ranks[i].rank == run_.ranks[i - 1].rank) {
      own.shift = overviews_[i - 1].shift;
    } else if (own.time.within(first).empty() && run_.source.format != Format::kStoker) {
      own.shift = first.begin - own.time.begin;
    }
    if (!own.time.empty()) zero_ = std::min(zero_, own.time.begin + own.shift);
  }
}

Instant RunReport::zero_of(std::size_t index, const Rank& rank) const {
  return zero_ - overviews_[index].shift - rank.clock_offset;
}

/// The first, the one that sets the pace, those that findings name, and then the lowest.
std::vector<std::size_t> RunReport::choose_ranks() const {
  std::vector<std::size_t> chosen;
  const auto choose = [&](int rank) {
    for (std::size_t i = 0; i < run_.ranks.size() && chosen.size() < kRanksInFile; ++i) {
      if (run_.ranks[i].rank == rank && std::ranges::count(chosen, i) == 0) chosen.push_back(i);
    }
  };
  if (!run_.ranks.empty()) choose(run_.ranks.front().rank);
  if (run_.baseline && run_.baseline->pacing_rank) choose(*run_.baseline->pacing_rank);
  if (const auto spread = analysis::communication_spread(run_.ranks)) choose(spread->least_rank);
  for (const diagnose::Finding& finding : diagnosis_.findings) {
    for (std::size_t i = 0; i < std::min<std::size_t>(finding.ranks.size(), 2); ++i)
      choose(finding.ranks[i]);
  }
  for (const analysis::RankSummary& rank : run_.ranks) choose(rank.rank);
  std::ranges::sort(chosen);
  return chosen;
}

/// Steps are chosen over all ranks, so that the same ones can be seen side by side.
std::vector<Interval> RunReport::wishes_for(const analysis::AnalysedRank& analysed,
                                            const std::vector<Spot>& spots) const {
  std::vector<Interval> wishes;
  const auto wish = [&](std::size_t first, std::size_t count) {
    const std::optional<Interval> time = time_of_steps(analysed, first, count);
    if (time) wishes.push_back(*time);
  };
  if (overviews_.front().typical) wish(*overviews_.front().typical, kTypicalSteps);
  if (const analysis::Step* const own = timeline::typical_step(analysed)) wish(own->number, 1);
  for (const Spot& spot : spots) {
    const std::optional<std::size_t> step = analysed.steps().index_at(spot.time.begin);
    const Duration room = step ? analysed.steps().all[*step].time.length() : spot.time.length() * 4;
    wishes.push_back({spot.time.begin - room, spot.time.end + room});
  }
  std::vector<const analysis::Step*> slow;
  for (const Overview& overview : overviews_) {
    if (!overview.slow.empty()) slow.push_back(overview.slow.data());
  }
  std::ranges::stable_sort(slow, std::greater{}, &analysis::Step::duration);
  slow.resize(std::min(slow.size(), kTypicalSteps));
  std::ranges::copy(timeline::slow_steps(analysed, kWorstSteps), std::back_inserter(slow));
  for (const analysis::Step* step : slow) wish(step->number, 1);
  if (analysed.steps().all.empty()) wishes.push_back(timeline::whole_time(analysed));
  return wishes;
}

std::vector<Spot> RunReport::note_spots(std::size_t index, const analysis::AnalysedRank& analysed) {
  std::vector<Spot> spots;
  const Duration zero = zero_of(index, analysed.rank()).time_since_epoch();
  for (const diagnose::Finding& finding : diagnosis_.findings) {
    if (!finding.ranks.empty() && std::ranges::count(finding.ranks, analysed.rank().rank) == 0)
      continue;
    std::optional<Spot> spot = worst_instance(finding.id, analysed);
    if (!spot) continue;
    spots.push_back(*spot);
    spot->time = {spot->time.begin - zero, spot->time.end - zero};
    const std::scoped_lock lock{mutex_};
    auto& worst = spots_.try_emplace(finding.id, index, *spot).first->second;
    if (std::tie(spot->cost, worst.first) > std::tie(worst.second.cost, index))
      worst = {index, *spot};
  }
  return spots;
}

void RunReport::read_again(const std::vector<std::size_t>& indices, const Reader& take) const {
  // A pipe gives its content once.
  const bool can = std::ranges::all_of(paths_, [](const std::filesystem::path& path) {
    return std::filesystem::is_regular_file(path) || std::filesystem::is_directory(path);
  });
  if (!can || indices.empty()) return;
  std::set<std::string> files;
  for (const std::size_t index : indices) files.insert(run_.ranks[index].file);
  import::read(
      paths_,
      [&](const Rank& rank) {
        for (const std::size_t index : indices) {
          if (run_.ranks[index].rank == rank.rank && run_.ranks[index].file == rank.file)
            take(index, analysis::AnalysedRank{rank, steps_});
        }
      },
      files);
}

Page RunReport::page(std::optional<std::size_t> most_events) {
  const std::vector<std::size_t> chosen = choose_ranks();
  std::size_t events = 0;
  for (const std::size_t index : chosen) events += overviews_[index].events;
  const bool cut = most_events && events > *most_events;

  Page page{.app = "report", .served = !most_events};
  std::vector<std::size_t> held;
  read_again(chosen, [&](std::size_t index, const analysis::AnalysedRank& analysed) {
    const std::vector<Spot> spots = note_spots(index, analysed);
    if (!most_events && index != chosen.front()) return;
    const IntervalSet kept =
        cut ? excerpt(analysed.rank(), wishes_for(analysed, spots), *most_events / chosen.size())
            : IntervalSet{{kAllTime}};
    std::string packed = pack_detail(analysed, kept, zero_of(index, analysed.rank()));
    const std::scoped_lock lock{mutex_};
    (most_events ? page.attachments[fmt::format("rank-{}", index)] : details_[index]) =
        std::move(packed);
    held.push_back(index);
  });
  std::ranges::sort(held);

  shortfall_.clear();
  if (held.empty() && !chosen.empty()) {
    shortfall_ = "There is no timeline, since a pipe cannot be read twice.";
  } else if (most_events && (cut || held.size() < run_.ranks.size())) {
    const std::string ranks = fmt::format(" of {} of the {} ranks", held.size(), run_.ranks.size());
    shortfall_ = fmt::format(
        "This run is too large for one file, so its timeline keeps {}{}. The figures are of the "
        "whole run. For every event: stoker report --serve",
        cut ? "only typical and worst steps" : "the events",
        held.size() < run_.ranks.size() ? ranks : "");
  }
  page.data = data(held, page.served);
  page.title = page.data["verdict"];
  return page;
}

std::string RunReport::detail(std::size_t index) {
  if (index >= run_.ranks.size()) return {};
  // One at a time, so that a page which asks for many needs the memory of one.
  const std::scoped_lock lock{mutex_};
  if (!details_.contains(index) && details_.size() >= kDetailsRemembered)
    details_.erase(std::prev(details_.end()));
  std::string& packed = details_[index];
  if (!packed.empty()) return packed;
  read_again({index}, [&](std::size_t /*index*/, const analysis::AnalysedRank& analysed) {
    packed = pack_detail(analysed, IntervalSet{{kAllTime}}, zero_of(index, analysed.rank()));
  });
  return packed;
}

report::Json RunReport::data(const std::vector<std::size_t>& held, bool served) const {
  using report::Json;
  Json json = report::analysis_object(run_, diagnosis_);
  if (run_.source.job) json["job"]["command"] = without_secrets(run_.source.job->command);
  if (run_.source.job) {
    const std::filesystem::path tested =
        std::filesystem::path{run_.source.job->recording} / storage::kResultName;
    const Json result = Json::parse(read_or_empty(tested), nullptr, false);
    if (result.contains("curves")) json["storage"] = result;
  }
  Json row_counts = Json::object();
  for (auto& [name, rows] : json["views"].items()) {
    row_counts[name] = rows.size();
    if (rows.size() > kMostTableRows) rows.erase(rows.begin() + kMostTableRows, rows.end());
  }
  Json spots = Json::object();
  for (const auto& [id, place] : spots_) {
    spots[std::string{id}] = {{"rank", place.first},
                              {"begin", nanoseconds_of(place.second.time.begin)},
                              {"end", nanoseconds_of(place.second.time.end)},
                              {"band", place.second.band}};
  }
  Json summaries;
  for (const analysis::ViewEntry& view : analysis::all_views())
    summaries[std::string{view.name}] = view.summary;
  const std::size_t columns =
      std::max<std::size_t>(kMostHeatCells / std::max<std::size_t>(overviews_.size(), 1), 8);
  json["page"] = {
      {"inputs", report::array_of(paths_, [](const auto& path) { return path.string(); })},
      {"served", served && !held.empty()},
      {"held", held},
      {"shortfall", shortfall_},
      {"shifted",
       std::ranges::any_of(overviews_, [](const Overview& o) { return o.shift != Duration{}; })},
      {"next", diagnosis_.next ? Json(report::spell_sentence(*diagnosis_.next, "")) : Json{}},
      {"samples_per_second", report::json_of(analysis::total_samples_per_second(run_.ranks))},
      {"host_time", report::host_json(analysis::mean_steady_host(run_.ranks))},
      {"gpu_time", report::gpu_ledger_json(analysis::mean_steady_gpu(run_.ranks))},
      {"spots", spots},
      {"row_counts", row_counts},
      {"view_summaries", summaries},
      {"heat", report::array_of(overviews_, [&](const Overview& overview) {
         return heat_json(overview.columns, columns);
       })}};
  return json;
}

}  // namespace stoker::html
