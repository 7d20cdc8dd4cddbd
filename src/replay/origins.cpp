#include "replay/origins.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "analysis/user_code.h"
#include "base/text.h"

namespace stoker::replay {
namespace {

/// The slices of a list that are open at each of a rising series of instants.
class OpenSlices {
 public:
  explicit OpenSlices(const std::vector<Slice>& slices) : rest_(slices) {}

  /// Outermost first.
  const std::vector<const Slice*>& at(Instant now) {
    while (!open_.empty() && open_.back()->time.end <= now) open_.pop_back();
    for (; !rest_.empty() && rest_.front().time.begin <= now; rest_ = rest_.subspan(1)) {
      if (rest_.front().time.end > now) open_.push_back(&rest_.front());
    }
    return open_;
  }

 private:
  std::span<const Slice> rest_;
  std::vector<const Slice*> open_;
};

struct ThreadStacks {
  OpenSlices frames;
  OpenSlices operators;
  OpenSlices annotations;
};

// Deeper stacks are of recursion, which has no line to name.
constexpr std::size_t kFramesLookedAt = 256;

Instant middle_of(const OriginFinder::Moment& moment) {
  return moment.time.begin + moment.time.length() / 2;
}

/// Nsight's ranges for operators carry an id after a comma.
std::string_view name_in(const Rank& rank, ThreadStacks& stacks,
                         const OriginFinder::Moment& moment) {
  const std::vector<const Slice*>& operators = stacks.operators.at(middle_of(moment));
  for (const Slice* const slice :
       std::span{operators}.first(std::min(operators.size(), kFramesLookedAt))) {
    if (rank.names[slice->name].starts_with("aten::")) return before(rank.names[slice->name], ",");
  }
  if (moment.call != nullptr) return "";
  if (!operators.empty()) return rank.names[operators.front()->name];
  if (moment.in_model) return "";
  const std::vector<const Slice*>& ranges = stacks.annotations.at(middle_of(moment));
  const std::string_view range = ranges.empty() ? "" : rank.names[ranges.back()->name];
  return range.starts_with(kStepMarkerPrefix) ? "" : range;
}

}  // namespace

Origins OriginFinder::finish(const Rank& rank, double steps) && {
  std::ranges::sort(moments_, {}, middle_of);
  analysis::UserCode code{rank};
  ByName<std::optional<Site>> site_of_frame{rank.names, user_site_of_frame};
  std::vector<ThreadStacks> threads;
  threads.reserve(rank.threads.size());
  for (const Thread& thread : rank.threads)
    threads.push_back(
        {OpenSlices{thread.frames}, OpenSlices{thread.operators}, OpenSlices{thread.annotations}});

  std::map<std::tuple<std::optional<Hold>, std::optional<Site>, std::string_view, std::string_view>,
           Origin>
      found;
  for (const Moment& moment : moments_) {
    std::optional<Site> site;
    const auto frame = rank.call_frames.find(moment.call == nullptr ? 0 : moment.call->detail);
    if (frame != rank.call_frames.end() && !code.stack_of(frame->second).calls.empty())
      site = code.stack_of(frame->second).calls.back();
    const std::vector<const Slice*>& open = threads[moment.thread].frames.at(middle_of(moment));
    for (std::size_t back = 1; !site && back <= std::min(open.size(), kFramesLookedAt); ++back)
      site = site_of_frame(open[open.size() - back]->name);
    const std::string_view call =
        moment.call == nullptr ? "" : without_version(rank.names[moment.call->name]);
    const std::string_view what = name_in(rank, threads[moment.thread], moment);
    Origin& origin = found[{moment.hold, site, what.empty() ? call : what, call}];
    origin.count += 1 / steps;
    origin.time += nanos(moment.time.length()) / steps;
  }

  Origins origins;
  for (const auto& [key, origin] : found) {
    const auto& [hold, site, what, call] = key;
    std::vector<Origin>& list = hold ? origins.of_holds[*hold] : origins.of_own_code;
    list.push_back({site, std::string{what}, std::string{call}, origin.count, origin.time});
  }
  for (std::vector<Origin>& list : origins.of_holds.values)
    std::ranges::stable_sort(list, std::greater{}, &Origin::time);
  std::ranges::stable_sort(origins.of_own_code, std::greater{}, &Origin::time);
  return origins;
}

}  // namespace stoker::replay
