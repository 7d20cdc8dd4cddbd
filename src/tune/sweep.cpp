#include "tune/sweep.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/totals.h"
#include "base/host.h"
#include "base/interruption.h"
#include "base/secrets.h"
#include "base/text.h"
#include "launch/slurm.h"

namespace stoker::tune {
namespace {

constexpr std::int64_t kLargestBatch = 1 << 20;
// Doubling ends once a cell has this few steps, as when a batch is the whole data set.
constexpr std::int64_t kFewestCellSteps = 3;

bool has_few_steps(const Cell& cell) { return cell.steps && *cell.steps <= kFewestCellSteps; }

/// Returns whether any word had the mark.
bool fill_in(std::vector<std::string>& words, std::string_view mark, const std::string& value) {
  bool found = false;
  for (std::string& word : words) {
    for (std::size_t at = word.find(mark); at != std::string::npos;
         at = word.find(mark, at + value.size())) {
      word.replace(at, mark.size(), value);
      found = true;
    }
  }
  return found;
}

TrialPlan plan_for(const SweepRequest& request, const Cell& cell) {
  TrialPlan plan = request.plan;
  if (!fill_in(plan.command, "{batch}", std::to_string(cell.batch)))
    plan.recipe.changes["batch"] = cell.batch;
  if (fill_in(plan.command, "{precision}", cell.precision) || cell.precision == "fp32") return plan;
  if (cell.precision == "tf32" || cell.precision == "fp8")
    plan.recipe.changes[cell.precision] = true;
  if (cell.precision != "tf32")
    plan.recipe.changes["precision"] = cell.precision == "fp8" ? "bf16" : cell.precision;
  return plan;
}

std::optional<double> rate_of(const TrialRun& run, const TrialPlan& plan) {
  if (!plan.throughput)
    return run.run ? analysis::total_samples_per_second(run.run->ranks) : std::nullopt;
  if (run.rates.empty()) return std::nullopt;
  // The first half is warm-up.
  std::vector<double> late{run.rates.begin() + (std::ssize(run.rates) / 2), run.rates.end()};
  std::ranges::sort(late);
  return (late[late.size() / 2] + late[(late.size() - 1) / 2]) / 2;
}

std::optional<std::string> why_unsupported(const TrialPlan& plan, const Evidence& evidence) {
  if (!evidence.refused.empty()) return evidence.refused.begin()->second;
  if (plan.recipe.changes.contains("tf32") && !evidence.gpu) return "it needs a GPU";
  if (plan.recipe.changes.contains("precision") && !evidence.applied.contains("precision"))
    return "no model of PyTorch was called; put {precision} in the command";
  if (plan.recipe.changes.contains("batch") && !evidence.applied.contains("batch"))
    return "no DataLoader was given a batch_size; put {batch} in the command";
  return std::nullopt;
}

void judge_cell(Cell& cell, const TrialPlan& plan, const TrialRun& run) {
  const Evidence& evidence = run.evidence;
  cell.gpu = evidence.gpu;
  cell.ranks = static_cast<std::int64_t>(evidence.world);
  if (evidence.gpu || run.peak_memory_bytes > 0)
    cell.peak_memory_bytes = evidence.gpu ? evidence.gpu_peak_bytes : run.peak_memory_bytes;
  cell.capacity_bytes = evidence.gpu ? evidence.gpu_bytes : plan.memory_limit_bytes;
  if (run.run) cell.steps = run.run->ranks.front().steps.count;
  const auto end = [&](CellStatus status, std::string reason) {
    cell.status = status;
    cell.reason = std::move(reason);
  };
  if (run.outcome == Outcome::kOutOfMemory) return end(CellStatus::kOom, run.reason);
  if (const auto fault = numerical_fault(evidence);
      fault || (run.printed_nan && evidence.turns == 0))
    return end(CellStatus::kNan, fault.value_or("it printed a loss that is not finite"));
  if (run.outcome != Outcome::kDone) return end(CellStatus::kFailed, run.reason);
  if (const auto why =
          run.goal_after && evidence.turns == 0 ? std::nullopt : why_unsupported(plan, evidence))
    return end(CellStatus::kUnsupported, *why);
  cell.samples_per_second = rate_of(run, plan);
  if (run.goal_after) cell.seconds_to_target = seconds_of(*run.goal_after);
  if (plan.goal && !run.goal_after)
    return end(CellStatus::kFailed, "it ended without reaching the target");
  if (!plan.goal && !cell.samples_per_second) {
    return end(CellStatus::kFailed,
               plan.throughput ? "it printed nothing that --throughput matches"
                               : "no samples were counted; read its rate with --throughput");
  }
  end(CellStatus::kOk, "");
}

class Sweeper {
 public:
  Sweeper(const SweepRequest& request, const Progress& progress)
      : request_(&request),
        progress_(&progress),
        table_{without_secrets(request.plan.command), shell_command(request.flags), host_name()} {
    if (!std::filesystem::exists(request.folder / kSweepFile)) return;
    SweepTable earlier = read_sweep(request.folder);
    if (earlier.command != table_.command || earlier.measured_by != table_.measured_by) {
      throw Error{
          request.folder.string() + " holds a sweep of another command, or with other flags",
          "Resume it as it was begun, or name a new folder with -o."};
    }
    // A failure may have been the machine's, so it is tried again.
    std::erase_if(earlier.cells,
                  [](const Cell& cell) { return cell.status == CellStatus::kFailed; });
    table_.cells = std::move(earlier.cells);
  }

  SweepTable run() && {
    write_sweep(request_->folder, table_);
    std::vector<Cell> round;
    for (const std::string& precision : request_->precisions) {
      for (const std::int64_t batch : request_->batches) round.push_back({batch, precision});
    }
    while (!round.empty() && !Interruption::happened()) {
      std::vector<Cell> missing = round;
      std::erase_if(missing, [&](const Cell& cell) {
        return table_.find(cell.batch, cell.precision) != nullptr;
      });
      request_->slurm ? run_in_slurm(missing) : run_here(missing);
      std::erase_if(round, [&](const Cell& cell) { return !goes_on_after(cell); });
      for (Cell& cell : round) cell.batch *= 2;
    }
    return std::move(table_);
  }

 private:
  [[nodiscard]] bool goes_on_after(const Cell& wanted) const {
    const Cell* const cell = table_.find(wanted.batch, wanted.precision);
    return request_->doubles && cell != nullptr && cell->status == CellStatus::kOk &&
           cell->batch < kLargestBatch && !has_few_steps(*cell);
  }

  [[nodiscard]] std::filesystem::path fresh_folder(const Cell& cell) const {
    std::filesystem::path folder =
        request_->folder / "cells" / fmt::format("{}-{}", cell.precision, cell.batch);
    std::filesystem::remove_all(folder);
    std::filesystem::create_directories(folder);
    return folder;
  }

  void keep(const Cell& cell) {
    (*progress_)(fmt::format("batch {}, {}: {}", cell.batch, cell.precision,
                             cell.status == CellStatus::kOk && cell.samples_per_second
                                 ? fmt::format("{:.1f} samples/s", *cell.samples_per_second)
                                 : std::string{kCellStatusNames[cell.status]}));
    table_.cells.push_back(cell);
    if (request_->doubles && cell.status == CellStatus::kOk && has_few_steps(cell))
      (*progress_)(
          "A larger batch would leave the job too few steps to time, so doubling ends here.");
    std::ranges::sort(table_.cells, {},
                      [](const Cell& c) { return std::tie(c.precision, c.batch); });
    write_sweep(request_->folder, table_);
  }

  void run_here(std::vector<Cell>& cells) {
    for (Cell& cell : cells) {
      const TrialPlan plan = plan_for(*request_, cell);
      const TrialRun run = run_trial(plan, fresh_folder(cell));
      if (run.outcome == Outcome::kInterrupted) return;
      judge_cell(cell, plan, run);
      keep(cell);
    }
  }

  /// Each job is a sweep of one cell, into a folder of its own.
  launch::SlurmId submit(const Cell& cell, const std::filesystem::path& folder) const {
    std::vector<std::string> words{std::filesystem::read_symlink("/proc/self/exe").string(),
                                   "sweep", "--output=" + (folder / "sweep").string(),
                                   fmt::format("--batch={}", cell.batch),
                                   "--precision=" + cell.precision};
    words.insert(words.end(), request_->flags.begin(), request_->flags.end());
    words.emplace_back("--");
    words.insert(words.end(), request_->plan.command.begin(), request_->plan.command.end());
    std::vector<std::string> options{"--job-name=stoker-sweep"};
    options.insert(options.end(), request_->slurm->begin(), request_->slurm->end());
    return launch::submit_to_slurm(words, options, folder / "slurm.log");
  }

  void run_in_slurm(const std::vector<Cell>& cells) {
    struct Queued {
      Cell cell;
      std::filesystem::path folder;
      launch::SlurmId id;
    };
    std::vector<Queued> queued;
    const auto cancel_all = [&] {
      for (const Queued& job : queued) launch::cancel_in_slurm(job.id);
    };
    try {
      for (const Cell& cell : cells) {
        const std::filesystem::path folder = std::filesystem::absolute(fresh_folder(cell));
        queued.push_back({cell, folder, submit(cell, folder)});
        (*progress_)(fmt::format("batch {}, {}: Slurm job {}", cell.batch, cell.precision,
                                 queued.back().id.number));
      }
    } catch (const Error&) {
      cancel_all();
      throw;
    }
    while (!queued.empty() && Interruption::sleep(std::chrono::seconds{2})) {
      std::erase_if(queued, [&](Queued& job) {
        if (launch::is_in_slurm(job.id)) return false;
        job.cell.reason = fmt::format("Slurm job {} left no result; see {}", job.id.number,
                                      (job.folder / "slurm.log").string());
        const std::filesystem::path result = job.folder / "sweep" / kSweepFile;
        const SweepTable own = std::filesystem::exists(result) ? read_sweep(result) : SweepTable{};
        if (!own.cells.empty()) table_.host = own.host;
        keep(own.cells.empty() ? job.cell : own.cells.front());
        return true;
      });
    }
    cancel_all();
  }

  const SweepRequest* request_;
  const Progress* progress_;
  SweepTable table_;
};

}  // namespace

SweepTable sweep(const SweepRequest& request, const Progress& progress) {
  return Sweeper{request, progress}.run();
}

}  // namespace stoker::tune
