#include "import/recording/recording.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/parallel.h"
#include "base/text.h"
#include "import/recording/clocks.h"
#include "import/recording/process_file.h"
#include "import/recording/shortfalls.h"
#include "wire/decoder.h"
#include "wire/folder.h"

namespace stoker::import {
namespace {

namespace fs = std::filesystem;

using Process = RecordedProcess;

void survey_process(Process& process) {
  Survey survey;
  wire::EventFile file{process.file};
  file.read_rest([&](const wire::Record& record) { survey.add(record); });
  process.damaged_stretches = file.decoder().damaged_stretches();
  process.facts = std::move(survey).finish();
}

/// Learns who each process was, to choose and number them before any is held in memory.
std::vector<Process> survey(const wire::Folder& folder, Source& source) {
  std::vector<Process> processes(folder.event_files.size());
  parallel_for(processes.size(), usable_cores(), [&](std::size_t i) {
    processes[i].file = folder.event_files[i];
    try {
      survey_process(processes[i]);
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
    const ProcessFacts& facts = process.facts;
    return std::tuple{facts.trains, facts.trains || facts.runs_model,
                      facts.trains || facts.runs_model || facts.uses_gpu,
                      facts.first_event_unix_ns.has_value()};
  };
  if (processes.empty()) return;
  const auto best = standing(*std::ranges::max_element(processes, {}, standing));
  std::erase_if(processes, [&](const Process& process) {
    return standing(process) < best || !process.facts.first_event_unix_ns;
  });
  std::ranges::stable_sort(
      processes, {}, [](const Process& process) { return process.facts.first_event_unix_ns; });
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

std::vector<MachineFile> open_machine_files(const wire::Folder& folder, Source& source) {
  std::vector<MachineFile> machines;
  for (const fs::path& path : folder.machine_files) {
    try {
      machines.emplace_back(path);
    } catch (const Error& error) {
      source.add_damage("unreadable-file", std::string{error.what()} + ", so it was left out.");
    }
  }
  return machines;
}

/// A host can have several, where each rank or node has its own `stoker run`.
void match_machines(std::vector<Process>& processes, const std::vector<MachineFile>& machines) {
  std::map<const MachineFile*, Process*> first;
  for (Process& process : processes) {
    for (const MachineFile& machine : machines) {
      const auto pid = static_cast<std::uint32_t>(process.facts.process.pid);
      if (machine.host == process.facts.process.host &&
          (process.machine == nullptr || machine.pids.contains(pid)))
        process.machine = &machine;
    }
    Process*& lowest = first[process.machine];
    if (lowest == nullptr || process.facts.rank < lowest->facts.rank) lowest = &process;
  }
  for (const auto& entry : first) entry.second->first_on_machine = true;
}

Rank read_rank(const Process& process) {
  ProcessImporter importer{process.file.string()};
  wire::EventFile{process.file}.read_rest(
      [&](const wire::Record& record) { importer.add(record); });
  MachineShare share = importer.share_of_machine();
  Rank rank = std::move(importer).finish();
  rank.rank = process.facts.rank.value_or(0);
  share.host = process.first_on_machine;
  share.every_gpu = share.host && share.gpus.empty() && rank.setup.uses_cuda == true;
  if (process.machine != nullptr) add_machine_counters(*process.machine, share, rank);
  return rank;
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
    job.duration = from_seconds(folder.outcome->seconds);
  }
  return job;
}

}  // namespace

Source read_recording(const fs::path& path, const RankSink& sink,
                      const std::set<std::string>& only) {
  const wire::Folder folder = wire::read_folder(path);
  Source source{.format = Format::kStoker, .job = job_of(path, folder)};
  std::vector<Process> processes = survey(folder, source);
  const std::vector<Process> everyone = processes;
  keep_ranks(processes);
  number_ranks(processes, source);
  note_failure(folder, source);
  note_shortfalls(folder, processes.empty() ? everyone : processes, source);
  if (processes.empty() && source.complete) note_why_nothing_was_seen(folder, everyone, source);
  const std::vector<MachineFile> machines = open_machine_files(folder, source);
  match_machines(processes, machines);

  std::vector<ProcessFacts> facts;
  std::ranges::transform(processes, std::back_inserter(facts), &Process::facts);
  const auto shifts = clock_shifts(facts);
  note_unaligned(shifts, source);

  const std::optional<double> quota = folder.manifest ? folder.manifest->cpu_quota : std::nullopt;
  parallel_for(processes.size(), usable_cores(), [&](std::size_t i) {
    if (!only.empty() && !only.contains(processes[i].file.string())) return;
    Rank rank = read_rank(processes[i]);
    if (quota && rank.setup.cores) rank.setup.cores = std::min(*rank.setup.cores, *quota);
    if (!shifts.empty()) {
      const auto own = shifts.find(processes[i].facts.process.host);
      rank.clock_shift = own == shifts.end() ? Duration{} : own->second;
      rank.clock_offset = std::clamp(rank.clock_offset + rank.clock_shift.value_or(Duration{}),
                                     -Duration{kMaxNanoseconds}, Duration{kMaxNanoseconds});
    }
    sink(rank);
  });
  return source;
}

}  // namespace stoker::import
