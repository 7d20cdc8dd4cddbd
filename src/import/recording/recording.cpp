#include "import/recording/recording.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/parallel.h"
#include "base/text.h"
#include "import/recording/process_file.h"
#include "wire/decoder.h"
#include "wire/folder.h"

namespace stoker::import {
namespace {

namespace fs = std::filesystem;

struct Process {
  fs::path file;
  ProcessImporter::Facts facts;
  std::size_t damaged_stretches = 0;
  std::optional<std::string> failure;
};

ProcessImporter read_process(Process& process, bool keep_phases) {
  ProcessImporter importer{keep_phases};
  const wire::RecordSink sink = [&](const wire::Record& record) { importer.add(record); };
  wire::EventFile file{process.file};
  file.read_new(sink);
  file.decoder().finish(sink);
  process.damaged_stretches = file.decoder().damaged_stretches();
  return importer;
}

/// Learns who each process was, to choose and number them before any is held in memory.
std::vector<Process> survey(const wire::Folder& folder, Source& source) {
  std::vector<Process> processes(folder.event_files.size());
  parallel_for(processes.size(), usable_cores(), [&](std::size_t i) {
    processes[i].file = folder.event_files[i];
    try {
      processes[i].facts = read_process(processes[i], false).facts();
    } catch (const Error& error) {
      if (processes.size() == 1) throw;
      processes[i].failure = error.what();
    }
  });
  for (const Process& process : processes) {
    if (process.failure)
      source.add_damage("unreadable-file", *process.failure + ", so it was left out.");
  }
  std::erase_if(processes, [](const Process& process) { return process.failure.has_value(); });
  return processes;
}

/// Leaves out helpers: processes that did less than the job's best evidence of training.
void keep_ranks(std::vector<Process>& processes) {
  const auto standing = [](const Process& process) {
    const ProcessImporter::Facts& facts = process.facts;
    return std::tuple{facts.trains, facts.trains || facts.runs_model,
                      facts.first_phase_unix_ns.has_value()};
  };
  if (processes.empty()) return;
  const auto best = standing(*std::ranges::max_element(processes, {}, standing));
  std::erase_if(processes, [&](const Process& process) {
    return standing(process) < best || !process.facts.first_phase_unix_ns;
  });
  std::ranges::stable_sort(
      processes, {}, [](const Process& process) { return process.facts.first_phase_unix_ns; });
}

/// Gives those without a rank the lowest free numbers, in the order in which they started.
void number_ranks(std::vector<Process>& processes, Source& source) {
  std::set<int> taken;
  for (const Process& process : processes) {
    if (process.facts.rank) taken.insert(*process.facts.rank);
  }
  int next = 0;
  std::size_t unranked = 0;
  for (Process& process : processes) {
    if (process.facts.rank) continue;
    while (taken.contains(next)) ++next;
    process.facts.rank = next++;
    ++unranked;
  }
  if (unranked > 0 && processes.size() > 1) {
    source.warnings.push_back(
        {"separate-processes",
         fmt::format(
             "{} processes ran a model without being ranks of one job. They are numbered in "
             "the order in which they started.",
             processes.size())});
  }
}

void note_damage(const wire::Folder& folder, const std::vector<Process>& processes,
                 Source& source) {
  std::size_t unfinished = 0;
  for (const Process& process : processes) {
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

Job job_of(const fs::path& path, const wire::Folder& folder) {
  Job job{.recording = path.string()};
  if (folder.manifest) {
    job.command = folder.manifest->command;
    job.directory = folder.manifest->directory;
    job.started =
        Duration{std::clamp<std::int64_t>(folder.manifest->started_unix_ns, 0, kMaxNanoseconds)};
  }
  if (folder.outcome) {
    job.exit_code = folder.outcome->exit_code;
    job.signal = folder.outcome->signal;
    job.duration = scaled(std::chrono::seconds{1}, folder.outcome->seconds);
  }
  return job;
}

}  // namespace

Source read_recording(const fs::path& path, const RankSink& sink) {
  const wire::Folder folder = wire::read_folder(path);
  Source source{.format = Format::kStoker, .job = job_of(path, folder)};
  std::vector<Process> processes = survey(folder, source);
  const std::vector<Process> everyone = processes;
  keep_ranks(processes);
  number_ranks(processes, source);
  note_failure(folder, source);
  note_damage(folder, processes.empty() ? everyone : processes, source);
  if (processes.empty() && source.complete) source.warnings.push_back(why_nothing_was_seen(folder));

  const std::optional<double> quota = folder.manifest ? folder.manifest->cpu_quota : std::nullopt;
  parallel_for(processes.size(), usable_cores(), [&](std::size_t i) {
    Rank rank = read_process(processes[i], true).finish();
    rank.rank = processes[i].facts.rank.value_or(0);
    rank.file = processes[i].file.string();
    if (quota && rank.setup.cores) rank.setup.cores = std::min(*rank.setup.cores, *quota);
    sink(rank);
  });
  return source;
}

}  // namespace stoker::import
