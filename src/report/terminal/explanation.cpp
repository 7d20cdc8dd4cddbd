#include "report/terminal/explanation.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "analysis/totals.h"
#include "base/text.h"
#include "report/spelling.h"
#include "report/terminal/advice.h"
#include "report/terminal/ledger_bar.h"
#include "report/terminal/page.h"
#include "report/terminal/text_layout.h"

namespace stoker::report {
namespace {

using analysis::RankSummary;
using analysis::StepSource;

constexpr std::size_t kKernelsShown = 3;
constexpr double kNotablePercent = 10;
constexpr double kNotableBytesPerSecond = 1e6;
constexpr double kNotablyApart = 1.1;

constexpr EnumMap<StepSource, std::string_view> kFoundBy{
    {"", "by the profiler's markers", "by the optimizer", "by backward calls", "by batches",
     "by forward calls", "by named ranges", "by the repeating kernels", "by stoker.step"}};

class Screen : Page {
 public:
  Screen(const replay::ReplayedRun& run, Style style, Detail detail)
      : Page(run, style), run_(&run), detail_(detail) {}

  std::string draw(const diagnose::Diagnosis& diagnosis) && {
    heading(spell(diagnosis.verdict));
    if (!run_->ranks.empty()) draw_details(diagnosis);
    if (const std::optional<Job>& job = run_->source.job; job && !run_->ranks.empty())
      text_ +=
          (detail_ == Detail::kLeast ? "" : "\n") +
          style_.dim("For its timeline: stoker report " + shell_word(printable(job->recording))) +
          "\n";
    return std::move(text_);
  }

 private:
  void draw_details(const diagnose::Diagnosis& diagnosis) {
    text_ += "\n";
    draw_steps();
    draw_compiling();
    draw_ledgers(diagnosis.findings.empty() || detail_ < Detail::kLeast);
    if (detail_ < Detail::kLeast || diagnosis.findings.empty()) draw_machine();
    if (detail_ < Detail::kFirstFinding || diagnosis.findings.empty()) draw_kernels();
    if (detail_ == Detail::kAll) text_ += critical_path_text(*run_, style_);
    text_ += costs_text(*run_, diagnosis, style_);
    if (diagnosis.next) {
      text_ += "\n";
      line("Next", spell(*diagnosis.next));
    }
    text_ += findings_text(*run_, diagnosis, style_, detail_);
  }

  /// Nothing where `shown` stands for every rank's step.
  [[nodiscard]] std::string spread_of_ranks(Duration shown) const {
    Duration least = shown;
    Duration most = shown;
    for (const RankSummary& rank : run_->ranks) {
      least = std::min(least, rank.steps.median.value_or(shown));
      most = std::max(most, rank.steps.median.value_or(shown));
    }
    if (run_->distinct_ranks() < 2 || most <= scaled(least, kNotablyApart)) return "";
    return fmt::format(", {} to {} by rank", spell_duration(least), spell_duration(most));
  }

  void draw_steps() {
    const std::vector<RankSummary>& ranks = run_->ranks;
    const analysis::StepSummary& steps =
        std::ranges::max_element(ranks, {}, [](const RankSummary& r) {
          return r.steps.count;
        })->steps;
    if (!steps.median) return;
    std::string words =
        fmt::format("{} of {}{}", counted(steps.count, "step"), spell_duration(*steps.median),
                    steps.count == 1 ? "" : " (median)");
    words += spread_of_ranks(*steps.median);
    if (const auto samples = analysis::total_samples(ranks))
      words += fmt::format(", {} samples", spell_count(*samples));
    if (const auto rate = analysis::total_samples_per_second(ranks))
      words += fmt::format(", {} samples/s", spell_number(*rate));
    const bool usual =
        run_->source.format == Format::kStoker && steps.source == StepSource::kOptimizer;
    if (!usual) words += fmt::format(", found {}", kFoundBy[steps.source]);
    if (steps.timed_on_gpu) words += " and timed on the GPU";
    line("Run", words);

    std::vector<std::string> apart;
    const std::optional<Job>& job = run_->source.job;
    if (job && job->started && steps.began && *steps.began > *job->started) {
      apart.push_back(spell_duration(*steps.began - *job->started) + " of start-up");
    }
    if (steps.warm_up > Duration{}) {
      apart.push_back(fmt::format("{} ({})", counted(steps.warm_up_count, "warm-up step"),
                                  spell_duration(steps.warm_up)));
    }
    if (steps.compiled_count > 0)
      apart.push_back(counted(steps.compiled_count, "later step") + " that compiled");
    for (std::size_t i = 1; i < apart.size(); ++i)
      apart[0] += (i + 1 < apart.size() ? ", " : " and ") + apart[i];
    if (!apart.empty()) line("Left out", apart.front());
  }

  void draw_compiling() {
    const analysis::CompileSummary& compile =
        std::ranges::max_element(run_->ranks, {}, [](const RankSummary& r) {
          return r.compile.time;
        })->compile;
    if (compile.count == 0) return;
    std::string words = "for " + spell_duration(compile.time);
    if (compile.recompiles > 0) {
      words += fmt::format(", of which {} in {}", spell_duration(compile.recompile_time),
                           counted(compile.recompiles, "recompile"));
      if (compile.recompile_site)
        words += " from " + spell_site(*compile.recompile_site, directory_);
      words += "; TORCH_LOGS=recompiles tells why";
    }
    line("Compiled", words);
  }

  void draw_machine() {
    const auto rank =
        std::ranges::find_if(run_->ranks, [](const RankSummary& r) { return r.usage.has_value(); });
    if (rank == run_->ranks.end()) return;
    const analysis::Usage& usage = *rank->usage;
    std::string words = fmt::format("{:.1f} cores busy", usage.cpu_percent.value_or(0) / 100);
    if (usage.run_queue_percent >= kNotablePercent)
      words += fmt::format(", {:.1f} more wanted", *usage.run_queue_percent / 100);
    if (usage.is_crowded_out())
      words += fmt::format(", {:.1f} taken by others", usage.cores_taken.value_or(0));
    if (usage.throttled_percent >= kNotablePercent)
      words += fmt::format(", throttled in {} of the cgroup's periods",
                           spell_share(*usage.throttled_percent / 100));
    if (usage.peak_memory_bytes)
      words += ", " + spell_amount(*usage.peak_memory_bytes, "B") + " peak";
    if (usage.disk_read_bytes_per_second >= kNotableBytesPerSecond)
      words += ", " + spell_amount(*usage.disk_read_bytes_per_second, "B/s") + " from disk";
    const bool several = std::ranges::any_of(
        rank + 1, run_->ranks.end(), [](const RankSummary& r) { return r.usage.has_value(); });
    line("Machine", several ? fmt::format("{}, beside rank {}", words, rank->rank) : words);
  }

  void draw_ledgers(bool with_host) {
    const std::optional<analysis::GpuLedger> gpu = analysis::mean_steady_gpu(run_->ranks);
    const std::optional<analysis::HostLedger> host = analysis::mean_steady_host(run_->ranks);
    draw_scope(gpu.has_value());
    if (gpu) {
      text_ += ledger_bar(lead("GPU time"), *gpu, style_);
      text_ += idle_causes_line(lead("Idle for"), *gpu, style_);
    }
    if (host && (with_host || !gpu) && host->time[PhaseKind::kOther] < host->span)
      text_ += ledger_bar(lead(gpu ? "Host time" : "Time"), *host, style_);
    draw_spread();
  }

  void draw_scope(bool has_gpu) {
    std::set<std::string> names;
    std::size_t gpus = 0;
    for (const RankSummary& rank : run_->ranks) {
      if (&rank == run_->ranks.data() || rank.rank != (&rank - 1)->rank) gpus += rank.gpus.size();
      for (const analysis::GpuSummary& gpu : rank.gpus) names.insert(gpu.name.value_or("GPU"));
    }
    const RankSummary& first = run_->ranks.front();
    const std::size_t count = run_->distinct_ranks();
    std::string words;
    if (count > 1 || first.world_size > 1) {
      words = count > 1 ? counted(count, "rank") : fmt::format("rank {}", first.rank);
      if (first.world_size && std::cmp_greater(*first.world_size, count))
        words += fmt::format(" of {}", *first.world_size);
    }
    if (has_gpu && (gpus > 1 || *names.begin() != "GPU"))
      words += fmt::format("{}{} x {}", words.empty() ? "" : ", ", gpus,
                           names.size() == 1 ? *names.begin() : "GPU");
    if (run_->ranks.size() > count)
      words += fmt::format("{}{} windows", words.empty() ? "" : ", in ", run_->ranks.size());
    if (run_->ranks.size() > 1 || gpus > 1) words += "; the bars are their mean";
    if (const auto& windows = first.windows; windows && first.steps.count > windows->steps) {
      words += fmt::format("{}GPU time is estimated from {} of the {}", words.empty() ? "" : "; ",
                           windows->steps, counted(first.steps.count, "step"));
    }
    if (!words.empty()) line("Ran on", words);
  }

  void draw_spread() {
    const std::optional<analysis::CommunicationSpread> spread =
        analysis::communication_spread(run_->ranks);
    if (!spread) return;
    line("Ranks", fmt::format("communication takes from {} (rank {}) to {} (rank {})",
                              spell_share(spread->least), spread->least_rank,
                              spell_share(spread->most), spread->most_rank));
  }

  void draw_kernels() {
    const analysis::Table* kernels = run_->view("kernels");
    for (std::size_t row = 0;
         kernels != nullptr && row < std::min(kKernelsShown, kernels->rows.size()); ++row) {
      const auto* total = std::get_if<Duration>(&kernels->at(row, "total_us").value);
      const auto* percent = std::get_if<double>(&kernels->at(row, "share_percent").value);
      if (total == nullptr || percent == nullptr) break;
      std::string_view name = std::get<std::string>(kernels->at(row, "name").value);
      if (name.starts_with("void ")) name = after(name, " ");
      const std::string start =
          lead(row == 0 ? "Kernels" : "") +
          fmt::format("{:>4} {:>8}  ", spell_share(*percent / 100), spell_duration(*total));
      text_ += start + shortened(printable(name), style_.width - width_of(start) - 1) + "\n";
    }
  }

  const replay::ReplayedRun* run_;
  Detail detail_;
};

/// A path to copy is never broken, so the terminal may wrap it.
std::size_t rows_of(std::string_view text, std::size_t width) {
  std::size_t rows = 0;
  for (const std::string_view line : lines_of(text))
    rows += std::max<std::size_t>(1, (width_of(line) + width - 1) / width);
  return rows;
}

}  // namespace

std::string explanation(const replay::ReplayedRun& run, const diagnose::Diagnosis& diagnosis,
                        Style style) {
  std::string text;
  for (const Detail detail : kEvery<Detail>) {
    text = Screen{run, style, detail}.draw(diagnosis);
    // The shell's prompt takes a row.
    if (!style.rows || rows_of(text, style.width) < *style.rows) break;
  }
  return text;
}

}  // namespace stoker::report
