#pragma once

#include <span>
#include <vector>

#include "analysis/analysed_rank.h"

namespace stoker::analysis {

/// One call of an operator, with what it and the operators inside it launched.
struct OperatorCall {
  const Slice* slice;
  bool outermost = false;
  Duration children_host{};
  Duration gpu{};
  Duration own_gpu{};
  std::span<const Launch> launches;
};

/// Calls `take(call)` for each wanted operator of every thread, inner ones first, in linear time.
template <typename Take>
void walk_operators(const AnalysedRank& analysed, const Take& take) {
  std::vector<OperatorCall> open;
  for (std::size_t thread = 0; thread < analysed.rank().threads.size(); ++thread) {
    const std::span<const Launch> launches = analysed.launches(thread);
    auto next = launches.begin();
    const auto launch_until = [&](Instant until) {
      for (; next != launches.end() && next->at < until; ++next) {
        if (!open.empty()) open.back().own_gpu += next->op->time.length();
      }
    };
    const auto close_until = [&](Instant until) {
      while (!open.empty() && open.back().slice->time.end <= until) {
        launch_until(open.back().slice->time.end);
        OperatorCall call = open.back();
        open.pop_back();
        call.gpu += call.own_gpu;
        call.launches = {call.launches.data(), std::to_address(next)};
        if (!open.empty()) {
          open.back().gpu += call.gpu;
          open.back().children_host += call.slice->time.within(open.back().slice->time).length();
        }
        if (analysed.wants(*call.slice)) take(call);
      }
    };
    for (const Slice& slice : analysed.rank().threads[thread].operators) {
      close_until(slice.time.begin);
      launch_until(slice.time.begin);
      open.push_back({.slice = &slice, .outermost = open.empty(), .launches = {next, next}});
    }
    close_until(kAllTime.end);
  }
}

}  // namespace stoker::analysis
