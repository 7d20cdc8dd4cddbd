// Annotations and NVTX ranges, projected on the GPU.

#include "analysis/views/by_name.h"
#include "analysis/views/distribution.h"
#include "analysis/views/view.h"

namespace stoker::analysis {
namespace {

struct RangeWork {
  Interval span{kAllTime.end, kAllTime.begin};  // Inside out, so that the first hull replaces it.
  Duration busy{};
  std::size_t count = 0;

  void add(const RangeWork& other) {
    span = span.hull(other.span);
    busy = std::min(busy + other.busy, Duration{kMaxNanoseconds});
    count += other.count;
  }
  void add(const Launch& launch) { add(RangeWork{launch.op->time, launch.op->time.length(), 1}); }
};

/// A thread's launches, with sums over blocks of them: ranges can overlap in any way, and there can
/// be many that each hold most of the work.
class LaunchSums {
 public:
  explicit LaunchSums(std::span<const Launch> launches)
      : launches_(launches), blocks_(launches.size() / kBlock) {
    for (std::size_t i = 0; i < blocks_.size() * kBlock; ++i) blocks_[i / kBlock].add(launches[i]);
  }

  void add_launched_in(Interval time, RangeWork& work) const {
    const auto index = [&](Instant at) {
      return static_cast<std::size_t>(std::ranges::lower_bound(launches_, at, {}, &Launch::at) -
                                      launches_.begin());
    };
    for (std::size_t i = index(time.begin), end = index(time.end); i < end;) {
      if (i % kBlock == 0 && i + kBlock <= end) {
        work.add(blocks_[i / kBlock]);
        i += kBlock;
      } else {
        work.add(launches_[i++]);
      }
    }
  }

 private:
  static constexpr std::size_t kBlock = 512;

  std::span<const Launch> launches_;
  std::vector<RangeWork> blocks_;
};

struct Range {
  Distribution host;
  Tally projected;
  Tally busy;
  std::size_t launches = 0;

  Range& operator+=(const Range& other) {
    host += other.host;
    projected += other.projected;
    busy += other.busy;
    launches += other.launches;
    return *this;
  }
};

class Ranges final : public View {
 public:
  void add(const AnalysedRank& analysed) override {
    const Rank& rank = analysed.rank();
    shows_gpu_ = shows_gpu_ || analysed.shows_gpu_work();
    std::map<std::size_t, LaunchSums> sums;
    for (std::size_t thread = 0; thread < rank.threads.size(); ++thread) {
      if (!analysed.launches(thread).empty()) sums.emplace(thread, analysed.launches(thread));
    }

    RankTotals<Range> own{rank.names};
    for (std::size_t thread = 0; thread < rank.threads.size(); ++thread) {
      for (const Slice& slice : rank.threads[thread].annotations) {
        if (!analysed.wants(slice)) continue;
        // Backward is launched by another thread, while the training thread waits in its range.
        RangeWork work;
        if (thread == rank.training_thread) {
          for (const auto& entry : sums) entry.second.add_launched_in(slice.time, work);
        } else if (const auto mine = sums.find(thread); mine != sums.end()) {
          mine->second.add_launched_in(slice.time, work);
        }
        Range& range = own[slice.name];
        range.host.add(slice.time.length());
        range.projected.add(work.count > 0 ? work.span.length() : Duration{});
        range.busy.add(work.busy);
        range.launches += work.count;
      }
    }
    own.add_to(ranges_, [](std::string_view name) {
      return name.starts_with(kStepMarkerPrefix) ? "ProfilerStep" : name;
    });
  }

  Table finish() override {
    Table table{.columns = {"name", "count", "host_us", "gpu_us", "projected_us", "gpu_operations",
                            "mean_host_us", "median_host_us", "min_host_us", "max_host_us",
                            "stddev_host_us"}};
    const auto seen = [&](Cell cell) { return shows_gpu_ ? std::move(cell) : Cell{}; };
    for (const auto& [name, range] : ranges_) {
      const Tally& host = range.host.tally();
      table.rows.push_back({name, host.count, host.total, seen(range.busy.total),
                            seen(range.projected.total), seen(range.launches), host.mean(),
                            range.host.median(), host.min(), host.max(), range.host.deviation()});
    }
    sort_by(table, "host_us");
    sort_by(table, "gpu_us");
    return table;
  }

 private:
  Totals<Range> ranges_;
  bool shows_gpu_ = false;
};

}  // namespace

std::unique_ptr<View> ranges_view() { return std::make_unique<Ranges>(); }

}  // namespace stoker::analysis
