#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/analysed_rank.h"

namespace stoker::analysis {

/// Tells what a collective's kernel does: "all_reduce", "all_gather" and so on, or empty for
/// unknown.
class CollectiveKinds {
 public:
  explicit CollectiveKinds(const Rank& rank);

  std::string_view of(const GpuOp& op);

 private:
  std::string_view launched_by(CallRef launch);

  const Rank* rank_;
  ByName<std::string_view> by_name_;
  ByName<std::string_view> by_host_name_;
  std::map<std::uint32_t, Timeline<std::string_view>> threads_;
};

/// Matches collectives across GPUs, to tell waiting from moving data.
///
/// A collective's kernel spins until the last GPU arrives. So the shortest of them is the transfer,
/// and what another takes beyond that is its wait. This needs no common clock.
class Collectives {
 public:
  /// Collectives of one kind in one process group. Either may be empty, for unknown.
  struct Series {
    std::string kind;
    std::string group;
    friend auto operator<=>(const Series&, const Series&) = default;
  };
  struct Member {
    int rank;
    int gpu;
    std::string file;
    friend auto operator<=>(const Member&, const Member&) = default;
  };
  struct Call {
    Duration end;  ///< In Unix time, where the input knows it.
    Duration length;
    std::int64_t bytes;
    std::optional<Duration> transfer;  ///< Nothing if no other GPU's is known.
  };
  using Calls = std::map<Series, std::map<Member, std::vector<Call>>>;

  void add(const AnalysedRank& analysed);
  /// All that were added, with their transfers filled in.
  Calls match() &&;

 private:
  Calls calls_;
};

}  // namespace stoker::analysis
