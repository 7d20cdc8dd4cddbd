#include "analysis/run.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "analysis/caveats.h"
#include "base/parallel.h"
#include "base/text.h"

namespace stoker::analysis {

namespace {

/// Whether its views are worth starting threads for.
bool is_large(const Rank& rank) {
  constexpr std::size_t kManyEvents = 100'000;
  std::size_t events = 0;
  for (const Thread& thread : rank.threads) events += thread.operators.size() + thread.calls.size();
  return events > kManyEvents;
}

}  // namespace

std::size_t AnalysedRun::distinct_ranks() const {
  std::size_t count = 0;
  for (std::size_t i = 0; i < ranks.size(); ++i)
    count += i == 0 || ranks[i].rank != ranks[i - 1].rank ? 1 : 0;
  return count;
}

const Table* AnalysedRun::view(std::string_view name) const {
  const auto table = std::ranges::find(views, name, &Table::name);
  return table == views.end() ? nullptr : &*table;
}

RunAnalyser::RunAnalyser(Request request) : request_(std::move(request)) {
  for (const ViewEntry& entry : all_views()) {
    if (std::ranges::count(request_.views, entry.name) == 0) continue;
    OpenView& open = views_.emplace_back();
    open.name = entry.name;
    open.view = entry.make();
  }
}

void RunAnalyser::add(const Rank& rank, const RankObserver& also) {
  if (!request_.ranks.contains(static_cast<std::size_t>(rank.rank))) {
    const AnalysedRank other{rank, request_.steps};
    for (OpenView& open : views_) {
      const std::scoped_lock lock{open.mutex};
      open.view->add_for_comparison(other);
    }
    const std::scoped_lock lock{mutex_};
    passed_over_.push_back(rank.rank);
    return;
  }
  const AnalysedRank analysed{rank, request_.steps};
  RankSummary summary;
  parallel_for(views_.size() + 1, is_large(rank) ? usable_cores() : 1, [&](std::size_t task) {
    if (task == 0) {
      summary = summarise(analysed);
      if (also) also(analysed, summary);
      return;
    }
    const std::scoped_lock lock{views_[task - 1].mutex};
    views_[task - 1].view->add(analysed);
  });
  const std::scoped_lock lock{mutex_};
  ranks_.push_back(std::move(summary));
}

AnalysedRun RunAnalyser::finish(Source source) && {
  if (ranks_.empty() && !passed_over_.empty()) {
    throw Error{"none of the ranks asked for is in this input",
                fmt::format("It has {}.", describe_ranks(std::move(passed_over_)))};
  }
  const auto most_steps =
      std::ranges::max_element(ranks_, {}, [](const RankSummary& r) { return r.steps.in_input; });
  if (!request_.steps.empty() && !ranks_.empty() && most_steps->steps.count == 0) {
    const std::size_t count = most_steps->steps.in_input;
    throw Error{"none of the steps asked for is in this input",
                count == 0   ? "No steps were found in it, so leave --steps out."
                : count == 1 ? "It has only step 0."
                             : fmt::format("It has {}, numbered from 0 to {}.",
                                           counted(count, "step"), count - 1)};
  }

  AnalysedRun run{.source = std::move(source), .ranks = std::move(ranks_)};
  std::ranges::sort(run.ranks, {},
                    [](const RankSummary& r) { return std::tie(r.rank, r.steps.began, r.file); });
  add_caveats(run.ranks, run.source);
  for (OpenView& open : views_) {
    run.views.push_back(open.view->finish());
    run.views.back().name = open.name;
  }
  return run;
}

}  // namespace stoker::analysis
