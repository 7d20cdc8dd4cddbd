#include "analysis/collectives.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/gpu/kernel_names.h"
#include "base/text.h"

namespace stoker::analysis {
namespace {

using Call = Collectives::Call;

// Ranks' windows can begin this many collectives apart.
constexpr std::ptrdiff_t kMostShift = 16;
// Enough calls to judge a shift by, and the fewest that can overrule counting from the first.
constexpr std::ptrdiff_t kCallsCompared = 256;
constexpr std::ptrdiff_t kFewestCompared = 4;

/// Empty if the name holds none.
std::string_view kind_in(std::string_view name) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 10> kKinds{
      {{"reducescatter", "reduce_scatter"},
       {"allreduce", "all_reduce"},
       {"allgather", "all_gather"},
       {"alltoall", "all_to_all"},
       {"broadcast", "broadcast"},
       {"barrier", "barrier"},
       {"reduce", "reduce"},
       {"sendrecv", ""},
       {"send", "send_recv"},
       {"recv", "send_recv"}}};
  const std::string letters = letters_of(before(name, "("));
  for (const auto& [word, kind] : kKinds) {
    if (contains(letters, word)) return kind;
  }
  return {};
}

std::string_view kind_of_host_event(std::string_view name) {
  return name.starts_with("nccl:") || name.starts_with("rccl:") || name.starts_with("c10d::")
             ? kind_in(name)
             : std::string_view{};
}

/// How far the ends of `calls`, moved by `shift`, are from keeping one distance to those of
/// `reference`. Clocks of two hosts differ by a constant, which does not count.
std::optional<double> misfit(const std::vector<Call>& reference, const std::vector<Call>& calls,
                             std::ptrdiff_t shift) {
  std::vector<double> distances;
  for (std::ptrdiff_t i = std::max<std::ptrdiff_t>(0, -shift);
       i < std::min({std::ssize(calls), std::ssize(reference) - shift, kCallsCompared}); ++i) {
    distances.push_back(seconds_of(calls[i].end) - seconds_of(reference[i + shift].end));
  }
  const std::ptrdiff_t wanted = std::min(std::ssize(calls), kCallsCompared);
  if (std::ssize(distances) < std::max(std::min(wanted, kFewestCompared), (wanted + 1) / 2))
    return std::nullopt;
  std::ranges::sort(distances);
  const double middle = distances[distances.size() / 2];
  double sum = 0;
  for (const double distance : distances) sum += std::abs(distance - middle);
  // Where the calls are so regular that every shift fits, the clocks decide after all.
  constexpr double kClockWeight = 1e-6;
  return (sum / static_cast<double>(distances.size())) + (kClockWeight * std::abs(middle));
}

/// The place in `reference` of the first of `calls`.
std::ptrdiff_t shift_of(const std::vector<Call>& reference, const std::vector<Call>& calls) {
  std::ptrdiff_t best = 0;
  double least = misfit(reference, calls, 0).value_or(HUGE_VAL) / 2;
  for (std::ptrdiff_t shift = -kMostShift; shift <= kMostShift; ++shift) {
    if (const double own = misfit(reference, calls, shift).value_or(HUGE_VAL); own < least) {
      least = own;
      best = shift;
    }
  }
  return best;
}

void match_series(std::map<Collectives::Member, std::vector<Call>>& members) {
  const std::vector<Call>& reference = std::ranges::max_element(members, {}, [](const auto& entry) {
                                         return entry.second.size();
                                       })->second;
  std::map<std::ptrdiff_t, std::pair<std::size_t, Duration>>
      instances;  // How many, and the shortest.
  std::vector<std::ptrdiff_t> shifts;
  for (const auto& entry : members) {
    std::ptrdiff_t place = shifts.emplace_back(shift_of(reference, entry.second));
    for (const Call& call : entry.second) {
      auto& [count, shortest] = instances.try_emplace(place++, 0, call.length).first->second;
      ++count;
      shortest = std::min(shortest, call.length);
    }
  }
  auto shift = shifts.begin();
  for (auto& entry : members) {
    std::ptrdiff_t place = *shift++;
    for (Call& call : entry.second) {
      if (const auto [count, shortest] = instances[place++]; count > 1) call.transfer = shortest;
    }
  }
}

}  // namespace

CollectiveKinds::CollectiveKinds(const Rank& rank)
    : rank_(&rank), by_name_(rank.names, kind_in), by_host_name_(rank.names, kind_of_host_event) {}

std::string_view CollectiveKinds::launched_by(CallRef launch) {
  const auto [entry, added] = threads_.try_emplace(launch.thread);
  if (added) {
    const Thread& thread = rank_->threads[launch.thread];
    std::vector<Timeline<std::string_view>::Segment> named;
    for (const auto* slices : {&thread.annotations, &thread.operators}) {
      for (const Slice& slice : *slices) {
        if (const std::string_view kind = by_host_name_(slice.name); !kind.empty())
          named.push_back({slice.time, kind});
      }
    }
    entry->second = Timeline<std::string_view>::innermost(std::move(named));
  }
  return entry->second.at(rank_->call(launch).time.begin).value_or("");
}

// One kernel can serve every kind, as RCCL's do, so its own name is asked last.
std::string_view CollectiveKinds::of(const GpuOp& op) {
  std::string_view kind = by_name_(rank_->details[op.detail].collective);
  if (kind.empty() && op.launch) kind = launched_by(op.launch);
  return kind.empty() ? by_name_(op.name) : kind;
}

void Collectives::add(const AnalysedRank& analysed) {
  const Rank& rank = analysed.rank();
  ByName<bool> is_collective{rank.names, is_collective_kernel};
  CollectiveKinds kinds{rank};
  for (const Gpu& gpu : rank.gpus) {
    for (const GpuOp& op : gpu.ops) {
      if (op.kind != GpuOpKind::kKernel || !is_collective(op.name) || !analysed.wants(op)) continue;
      const GpuDetail& detail = rank.details[op.detail];
      calls_[{std::string{kinds.of(op)}, std::string{rank.names[detail.group]}}]
            [{rank.rank, gpu.index, rank.file}]
                .push_back({op.time.end.time_since_epoch() + rank.clock_offset, op.time.length(),
                            detail.bytes});
    }
  }
}

Collectives::Calls Collectives::match() && {
  for (auto& [series, members] : calls_) {
    // Two files of one GPU are two stretches of time, and a send is not matched by its place in
    // line.
    const auto repeated = std::ranges::adjacent_find(members, [](const auto& a, const auto& b) {
      return a.first.rank == b.first.rank && a.first.gpu == b.first.gpu;
    });
    if (repeated == members.end() && series.kind != "send_recv") match_series(members);
  }
  return std::move(calls_);
}

}  // namespace stoker::analysis
