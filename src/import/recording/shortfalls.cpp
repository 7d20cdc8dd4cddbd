#include "import/recording/shortfalls.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace stoker::import {
namespace {

void note_missing_detail(std::span<const RecordedProcess> processes, Source& source) {
  ProcessFacts all;
  for (const RecordedProcess& process : processes) {
    all.gpu_dropped += process.facts.gpu_dropped;
    all.ranges_left_out += process.facts.ranges_left_out;
    all.gpu_cut_short |= process.facts.gpu_cut_short;
    all.stacks_unreadable |= process.facts.stacks_unreadable;
  }
  if (all.gpu_dropped > 0) {
    source.add_damage(
        "dropped-gpu-records",
        fmt::format("There was no room for {}. Counts are too low, and the GPU's gaps "
                    "around that time are unobserved, not idle.",
                    counted(all.gpu_dropped, "GPU record")));
  }
  if (all.gpu_cut_short) {
    source.add_damage(
        "gpu-cut-short",
        "CUPTI did not hand over its last records, so the GPU's last work is missing.");
  }
  if (all.ranges_left_out > 0) {
    source.warnings.push_back(
        {"ranges-left-out",
         fmt::format("At least {} went unrecorded: they came too fast, or after the first million. "
                     "Totals of ranges are too low.",
                     counted(all.ranges_left_out, "range"))});
  }
  if (all.stacks_unreadable) {
    source.warnings.push_back(
        {"no-stacks",
         "This Python's stacks could not be read, so slow lines are not named. "
         "For the cause, run: stoker doctor"});
  }
}

Warning why_nothing_was_seen(const wire::Folder& folder) {
  if (folder.saw_torch) {
    return {"no-training",
            "The job imported PyTorch, but ran no model, backward, optimizer or "
            "DataLoader that stoker could see."};
  }
  if (folder.saw_python) {
    return {"no-pytorch",
            "The job ran Python but did not import PyTorch, so steps, data waits and "
            "the model's time could not be seen."};
  }
  return {
      "no-hooks",
      "stoker's hooks reached no Python 3.9 or later, so steps, data waits and the model's time "
      "could not be seen. If this is a PyTorch job: drop python's -I, -E or -S, add to PYTHONPATH "
      "instead of replacing it, and put stoker run inside the container, not around it."};
}

}  // namespace

void note_shortfalls(const wire::Folder& folder, std::span<const RecordedProcess> processes,
                     Source& source) {
  std::size_t unfinished = 0;
  for (const RecordedProcess& process : processes) {
    const std::string name = process.file.filename().string();
    unfinished += process.facts.ended ? 0 : 1;
    if (process.damaged_stretches > 0) {
      source.add_damage("damaged-events",
                        fmt::format("{}: {} failed the check and went unused.", name,
                                    counted(process.damaged_stretches, "part")));
    }
    if (process.facts.dropped > 0) {
      source.add_damage("dropped-events",
                        fmt::format("{}: {} came faster than they could be written, "
                                    "so counts are too low.",
                                    name, counted(process.facts.dropped, "event")));
    }
  }
  note_missing_detail(processes, source);
  if (folder.failed) {
    source.add_damage("recording-stopped",
                      "Recording stopped early, after a warning that gave the "
                      "cause. The figures cover the time before it.");
  } else if (!folder.outcome) {
    source.add_damage("unfinished",
                      "The recording has no end: the job is still running, was killed, "
                      "or filled the disk. The figures cover what was written.");
  } else if (unfinished > 0) {
    source.add_damage("unfinished",
                      fmt::format("{} ended abruptly, so up to a second of steps at the "
                                  "end is missing.",
                                  counted(unfinished, "process", "processes")));
  }
}

void note_failure(const wire::Folder& folder, Source& source) {
  const wire::Outcome outcome = folder.outcome.value_or(wire::Outcome{});
  if (!outcome.signal && outcome.exit_code.value_or(0) == 0) return;
  const std::string how = outcome.signal
                              ? fmt::format("was ended by signal {}", *outcome.signal)
                              : fmt::format("failed with exit code {}", *outcome.exit_code);
  source.warnings.push_back(
      {"job-failed", "The job " + how + ". The figures cover what it did until then."});
}

void note_why_nothing_was_seen(const wire::Folder& folder,
                               std::span<const RecordedProcess> processes, Source& source) {
  source.warnings.push_back(why_nothing_was_seen(folder));
  const auto hindered = std::ranges::find_if(
      processes, [](const RecordedProcess& process) { return !process.facts.gpu_problem.empty(); });
  if (hindered == processes.end()) return;
  source.warnings.push_back({"gpu-not-recorded", "GPU activity went unrecorded, as " +
                                                     hindered->facts.gpu_problem + "."});
}

void note_unaligned(const std::map<std::string, std::optional<Duration>>& shifts, Source& source) {
  const auto count = std::ranges::count_if(shifts, [](const auto& host) { return !host.second; });
  if (count == 0) return;
  source.warnings.push_back(
      {"clocks-not-aligned",
       fmt::format("The clock of {} could not be aligned from collectives. Durations are right; "
                   "times across hosts are only as good as the hosts' own clocks.",
                   counted(count, "host"))});
}

}  // namespace stoker::import
