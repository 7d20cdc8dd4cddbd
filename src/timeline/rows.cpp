#include "timeline/rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "analysis/gpu/kernel_names.h"
#include "analysis/user_code.h"
#include "timeline/critical_path.h"
#include "timeline/flames.h"
#include "timeline/tracks.h"

namespace stoker::timeline {
namespace {

constexpr std::size_t kMostRows = 512;
constexpr const char* kLoopGroup = "Training loop";

struct Heading {
  std::string_view kind;
  std::string_view name;
};
constexpr std::array kHeadings{Heading{"step", "Steps"},          Heading{"phase", "Phases"},
                               Heading{"range", "Ranges"},        Heading{"python", "Python"},
                               Heading{"operator", "Operators"},  Heading{"call", "CUDA calls"},
                               Heading{"os_call", "OS calls"},    Heading{"idle", "Idle, by cause"},
                               Heading{"sync", "Synchronisation"}};

std::string text_of(const GpuDetail& detail, const StringTable& names) {
  std::string text;
  const auto add = [&](std::string_view name, const auto& value, bool known) {
    if (known) text += fmt::format("{}: {}\n", name, value);
  };
  add("Bytes", fmt::group_digits(detail.bytes), detail.bytes > 0);
  add("Grid", spell_dimensions(detail.grid).value_or(""), detail.grid[0] > 0);
  add("Block", spell_dimensions(detail.block).value_or(""), detail.block[0] > 0);
  add("Registers", detail.registers, detail.registers > 0);
  add("Shared bytes", detail.shared_bytes, detail.shared_bytes > 0);
  add("Occupancy (%)", detail.occupancy_percent, detail.occupancy_percent > 0);
  add("CUDA graph", detail.graph, detail.graph > 0);
  add("Collective", names[detail.collective], detail.collective > 0);
  add("Process group", names[detail.group], detail.group > 0);
  return text;
}

class Arranger {
 public:
  Arranger(const analysis::AnalysedRank& analysed, const IntervalSet& kept)
      : analysed_(&analysed), rank_(&analysed.rank()), kept_(&kept), user_code_(*rank_) {}

  Layout finish() && {
    for_each_track(*analysed_, [this](const Track& track) { add_track(track); });
    add_path();
    for (const analysis::GpuTimeline& gpu : analysed_->gpus()) {
      open(gpu_group(gpu.gpu->index), "Not recorded", "unobserved");
      for (const Interval time : gpu.unobserved.intervals())
        place({.time = time.within(analysed_->window())}, "not recorded", "unobserved");
    }
    for (const Thread& thread : rank_->threads)
      add_samples(thread_group(thread), thread.samples, true);
    for (const auto& [loader, samples] : rank_->worker_samples)
      add_samples(workers_title(*rank_, loader), samples, false);
    return std::move(layout_);
  }

 private:
  [[nodiscard]] std::string gpu_group(int index) const {
    const auto gpu = std::ranges::find(rank_->gpus, index, &Gpu::index);
    return fmt::format("GPU {}{}", index, gpu->name ? ": " + *gpu->name : "");
  }

  [[nodiscard]] std::string thread_group(const Thread& thread) const {
    const bool trains =
        rank_->training_thread && &thread == &rank_->threads[*rank_->training_thread];
    const bool has_own_name = !thread.name.empty() && !thread.name.starts_with("thread ");
    return fmt::format("{} {}, process {}{}", trains ? "Training thread" : "Thread", thread.tid,
                       thread.pid, has_own_name ? ": " + thread.name : "");
  }

  void open(std::string group, std::string name, std::string_view kind) {
    layout_.bands.push_back({std::move(group), std::move(name), kind});
  }

  std::uint32_t label_of(std::string_view text, std::string_view tone) {
    const std::uint64_t key = (std::uint64_t{texts_.intern(text)} << 32U) | texts_.intern(tone);
    const auto [entry, added] = labels_.try_emplace(key, layout_.labels.size());
    if (added) {
      const bool is_kernel = tone == "compute" || tone == "communication";
      layout_.labels.push_back({is_kernel ? analysis::demangled(text) : std::string{text}, tone});
    }
    return entry->second;
  }

  std::uint32_t detail_of(const Event& event) {
    if (event.detail == nullptr && event.inputs.empty()) return 0;
    const void* const key =
        event.detail != nullptr ? static_cast<const void*>(event.detail) : event.inputs.data();
    const auto [entry, added] = details_.try_emplace(key, layout_.details.size());
    if (added) {
      const OperatorInputs inputs = OperatorInputs::split(event.inputs);
      layout_.details.push_back(event.detail != nullptr ? text_of(*event.detail, rank_->names)
                                                        : fmt::format("Shapes: {}\nTypes: {}\n",
                                                                      inputs.dims, inputs.types));
    }
    return entry->second;
  }

  [[nodiscard]] bool keeps(Interval time) const {
    return kept_->contains(time.begin) || kept_->total_within(time) > Duration{};
  }

  void place(Item item, std::string_view text, std::string_view tone) {
    if (tone != "step" && (!keeps(item.time) || (tone == "unobserved" && item.time.empty())))
      return;
    std::vector<Row>& rows = layout_.bands.back().rows;
    auto row = std::ranges::find_if(
        rows, [&](const Row& one) { return one.back().time.end <= item.time.begin; });
    if (row == rows.end() && rows.size() == kMostRows) {
      ++layout_.too_deep;
      return;
    }
    item.label = label_of(text, tone);
    (row == rows.end() ? rows.emplace_back() : *row).push_back(item);
  }

  void open_for(const Track& track) {
    const std::string_view kind = track.events.front().kind;
    if (track.stream)
      return open(gpu_group(*track.gpu), fmt::format("Stream {}", *track.stream), "stream");
    std::string group = kLoopGroup;
    if (track.gpu) group = gpu_group(*track.gpu);
    if (track.thread != nullptr && kind != "phase") group = thread_group(*track.thread);
    if (kind == "sync") group = "Driver";
    if (kind == "call") call_bands_[track.thread] = layout_.bands.size() + 1;
    if (kind == "call" && track.events.front().name.starts_with("hip"))
      return open(std::move(group), "HIP calls", kind);
    open(std::move(group), std::string{std::ranges::find(kHeadings, kind, &Heading::kind)->name},
         kind);
  }

  void add_track(const Track& track) {
    open_for(track);
    for (const Event& event : track.events) {
      Item item{
          .time = {event.time.begin - rank_->clock_offset, event.time.end - rank_->clock_offset}};
      if (!event.timed || (event.kind != "step" && !keeps(item.time))) continue;
      item.detail = detail_of(event);
      std::string_view tone =
          event.kind == "phase" || event.kind == "idle" ? event.name : event.kind;
      if (const GpuOp* const op = event.work) {
        tone = tone_of_work(op->kind, is_collective_(op->name));
        if (op->launch) {
          item.launch_band = call_bands_[&rank_->threads[op->launch.thread]];
          item.launched = rank_->call(op->launch).time.begin;
        }
      }
      place(item, event.name, tone);
    }
  }

  void add_path() {
    open(kLoopGroup, "Critical path", "path");
    for (const PathPart& part : critical_path(*analysed_)) {
      if (!keeps(part.time)) continue;
      place({.time = part.time},
            part.stream < 0 ? fmt::format("host: {}", part.tone)
                            : fmt::format("stream {}: {}", part.stream, part.tone),
            part.tone);
    }
  }

  /// Each stands for the time before it. Those of one line that follow each other become one.
  void add_samples(std::string group, const std::vector<StackSample>& samples, bool of_one_thread) {
    open(std::move(group), "Sampled lines", "sample");
    std::vector<std::pair<Interval, std::string>> runs;
    std::map<std::string, std::size_t> last_of;
    for (const StackSample& sample : samples) {
      const analysis::UserStack& stack = user_code_.stack_of(sample.frame);
      // An idle worker shows the line of the parent that forked it.
      const bool is_own = of_one_thread || stack.makes_batch;
      if (stack.calls.empty() || !is_own || !analysed_->window().contains(sample.at)) continue;
      const Site& site = stack.calls.back();
      std::string name = fmt::format("{} ({}:{})", site.function,
                                     site.file.substr(site.file.rfind('/') + 1), site.line);
      const auto [last, added] = last_of.try_emplace(name, runs.size());
      const bool follows = !added && (!of_one_thread || last->second + 1 == runs.size());
      if (follows && sample.at - runs[last->second].first.end <= sample.weight * 3 / 2) {
        runs[last->second].first.end = std::max(runs[last->second].first.end, sample.at);
        continue;
      }
      last->second = runs.size();
      Instant begin = sample.at - sample.weight;
      if (!runs.empty() && (of_one_thread || runs.back().first.end - begin < sample.weight / 2))
        begin = std::max(begin, runs.back().first.end);
      runs.emplace_back(Interval{begin, sample.at}, std::move(name));
    }
    std::ranges::stable_sort(runs, {}, [](const auto& run) { return run.first.begin; });
    for (const auto& [time, name] : runs) place({.time = time}, name, "python");
  }

  const analysis::AnalysedRank* analysed_;
  const Rank* rank_;
  const IntervalSet* kept_;
  analysis::UserCode user_code_;
  ByName<bool> is_collective_{rank_->names, analysis::is_collective_kernel};
  StringTable texts_;
  std::unordered_map<std::uint64_t, std::uint32_t> labels_;
  std::unordered_map<const void*, std::uint32_t> details_;
  std::map<const Thread*, std::uint32_t> call_bands_;
  Layout layout_;
};

template <typename Visit>
void for_each_drawn_list(const Rank& rank, const Visit& visit) {
  for_each_list(rank, visit);
  for (const Thread& thread : rank.threads) visit(thread.phases);
}

}  // namespace

Layout lay_out(const analysis::AnalysedRank& analysed, const IntervalSet& kept) {
  return Arranger{analysed, kept}.finish();
}

std::size_t count_events(const Rank& rank, Interval time) {
  std::size_t count = 0;
  for_each_drawn_list(rank, [&](const auto& events) {
    const auto first_from = [&](Instant at) {
      return std::ranges::partition_point(events, [&](const auto& e) { return e.time.begin < at; });
    };
    count += static_cast<std::size_t>(
        std::max<std::ptrdiff_t>(0, first_from(time.end) - first_from(time.begin)));
  });
  return count;
}

Interval whole_time(const analysis::AnalysedRank& analysed) {
  std::optional<Interval> whole = analysed.steps().span();
  const auto cover = [&](Interval time) { whole = time.hull(whole.value_or(time)); };
  for_each_drawn_list(analysed.rank(), [&](const auto& events) {
    for (const auto& event : events) {
      if (analysed.window().contains(event.time.begin)) cover(event.time);
    }
  });
  for (const analysis::GpuTimeline& gpu : analysed.gpus()) {
    if (const Interval work = analysed.work_of(gpu, analysed.window()); !work.empty()) cover(work);
  }
  return whole.value_or(Interval{});
}

}  // namespace stoker::timeline
