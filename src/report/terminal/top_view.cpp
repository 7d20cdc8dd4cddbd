#include "report/terminal/top_view.h"

#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include <array>

#include "base/text.h"
#include "report/spelling.h"
#include "report/terminal/grid.h"
#include "report/terminal/text_layout.h"
#include "report/watching.h"

namespace stoker::report {
namespace {

using monitor::WatchedGpu;
using usage::State;
using Lines = std::vector<std::string>;

constexpr std::size_t kLongestPast = 400;
constexpr std::size_t kWideFrom = 120;
constexpr EnumMap<State, std::string_view> kStateColours{
    {"38;5;36", "38;5;214", "38;5;175", "1;38;5;166", "38;5;75", "38;5;244"}};

/// Plain text, cut or filled to exactly so many columns.
std::string column(std::string_view text, std::size_t width, bool to_right = false) {
  const std::string cut = shortened(printable(text), width);
  const std::string filling(width - width_of(cut), ' ');
  return to_right ? filling + cut : cut + filling;
}

std::string figure(std::optional<double> value, std::string_view unit = "") {
  return value ? fmt::format("{:.0f}{}", *value, unit) : "?";
}

/// In GiB, as nvidia-smi counts in MiB.
std::string memory_figure(std::optional<double> bytes) {
  return bytes ? fmt::format("{:.{}f}", *bytes / (1 << 30), *bytes < 99.95 * (1 << 30) ? 1 : 0)
               : "?";
}

class TopLines {
 public:
  TopLines(const monitor::Snapshot& snapshot, const std::map<unsigned, TopView::Past>& past,
           const Style& style, std::size_t chart_rows)
      : snapshot_(&snapshot),
        past_(&past),
        style_(style),
        chart_rows_(chart_rows),
        is_wide_(style.width >= kWideFrom),
        name_width_(is_wide_ ? 24 : 14),
        gauge_width_(is_wide_ ? (style.width - 100) / 4 : 0) {}

  Lines draw() && {
    draw_host();
    for (const Warning& warning : snapshot_->warnings)
      add_text(paragraph("", warning.message, style_.width));
    if (!snapshot_->gpus.empty()) {
      lines_.emplace_back();
      lines_.push_back(style_.dim(gpu_row({"GPU", "Model", column("State", 13), "Use", "Memory GiB",
                                           "Power W", "Temp", "MHz"},
                                          gauge({}, ""), gauge({}, "")) +
                                  (is_wide_ ? "  Throttled" : "")));
    }
    for (const WatchedGpu& gpu : snapshot_->gpus) draw_gpu(gpu);
    draw_processes();
    draw_jobs();
    return std::move(lines_);
  }

 private:
  void add_text(std::string_view text) {
    for (const std::string_view line : lines_of(text)) lines_.emplace_back(line);
  }

  void draw_host() {
    const monitor::HostLoad& load = snapshot_->load;
    const auto time = static_cast<std::time_t>(snapshot_->at);
    std::tm local{};
    localtime_r(&time, &local);
    const std::string name =
        snapshot_->host + (snapshot_->driver.empty() ? "" : ", driver " + snapshot_->driver);
    lines_.push_back(style_.bold(column(name, style_.width - 10)) +
                     fmt::format(" {:%H:%M:%S}", local));
    std::vector<std::string> parts;
    const std::string cores = counted(std::llround(load.cores.value_or(0)), "core");
    if (load.cores)
      parts.push_back(load.cpu_percent
                          ? fmt::format("CPU {} of {}", figure(load.cpu_percent, "%"), cores)
                          : cores);
    if (load.available_bytes) parts.push_back(memory_figure(load.available_bytes) + " GiB free");
    if (load.read_bytes_per_second) {
      parts.push_back(fmt::format("disk {} busy, {} in, {} out",
                                  figure(load.disk_busy_percent, "%"),
                                  spell_amount(*load.read_bytes_per_second, "B/s"),
                                  spell_amount(load.written_bytes_per_second.value_or(0), "B/s")));
    }
    lines_.push_back(shortened(fmt::format("{}", fmt::join(parts, "  ")), style_.width - 1));
  }

  [[nodiscard]] std::string gauge(std::optional<double> fraction, std::string_view colour) const {
    if (gauge_width_ == 0) return "";
    if (!fraction) return std::string(gauge_width_ + 1, ' ');  // NOLINT(*-braced-init-list)
    const auto filled = static_cast<std::size_t>(
        std::lround(std::clamp(*fraction, 0.0, 1.0) * static_cast<double>(gauge_width_)));
    std::string full;
    std::string empty;
    for (std::size_t i = 0; i < gauge_width_; ++i)
      (i < filled ? full : empty) +=
          style_.unicode ? (i < filled ? "■" : "·") : (i < filled ? "#" : ".");
    return " " + style_.paint(full, colour) + style_.dim(empty);
  }

  /// The state comes already filled and painted.
  [[nodiscard]] std::string gpu_row(const std::array<std::string, 8>& cells, const std::string& use,
                                    const std::string& memory) const {
    std::string left = column(cells[0], 3, true) + " " + column(cells[1], name_width_) + " " +
                       cells[2] + column(cells[3], 5, true) + use + column(cells[4], 11, true) +
                       memory;
    if (style_.width < 72) return left;
    return left + column(cells[5], 10, true) + column(cells[6], 5, true) +
           column(cells[7], is_wide_ ? 11 : 6, true);
  }

  [[nodiscard]] std::string memory_gauge(const devices::GpuMemory& memory) const {
    return gauge(memory.total > 0.0 ? devices::times(memory.used, 1 / memory.total.value_or(1))
                                    : std::nullopt,
                 "38;5;97");
  }

  static std::string memory_cell(const devices::GpuMemory& memory) {
    return memory_figure(memory.used) + "/" + memory_figure(memory.total);
  }

  /// One row of a chart that is `rows` high.
  [[nodiscard]] std::string chart_row(const WatchedGpu& gpu, std::size_t width, std::size_t row,
                                      std::size_t rows) const {
    constexpr std::array<std::string_view, 9> kBlocks{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    constexpr std::string_view kPlain = " _.:-=+*#";
    const TopView::Past& past = past_->at(gpu.id.index);
    std::string text(width - std::min(width, past.size()), ' ');
    for (std::size_t i = past.size() - std::min(width, past.size()); i < past.size(); ++i) {
      const double eighths =
          past[i] ? std::max(1.0, past[i].value_or(0) / 100 * 8 * static_cast<double>(rows)) : 0;
      const auto level = static_cast<std::size_t>(
          std::clamp(std::round(eighths) - (8 * static_cast<double>(row)), 0.0, 8.0));
      text += style_.unicode ? kBlocks.at(level) : kPlain.substr(level, 1);
    }
    return style_.paint(text, kStateColours[gpu.verdict.state]);
  }

  void draw_gpu(const WatchedGpu& gpu) {
    const devices::GpuFigures& now = gpu.figures;
    const std::string_view colour = kStateColours[gpu.verdict.state];
    const std::string throttled = fmt::format(
        "{}", fmt::join(throttle_reasons(now.throttling.value_or(devices::Throttling{})), ", "));
    std::string_view model = gpu.id.name;
    for (const std::string_view brand : {"NVIDIA ", "GeForce "})
      model.remove_prefix(model.starts_with(brand) ? brand.size() : 0);
    std::string line =
        gpu_row({std::to_string(gpu.id.index), std::string{model},
                 style_.paint(column(usage::kStateNames[gpu.verdict.state], 13), colour),
                 figure(now.utilization, "%"), memory_cell(now.memory),
                 figure(now.watts) + "/" + figure(now.watt_limit), figure(now.celsius, "C"),
                 figure(now.sm_megahertz) + (is_wide_ ? "/" + figure(now.memory_megahertz) : "")},
                gauge(devices::times(now.utilization, 0.01), colour), memory_gauge(now.memory));
    const std::size_t rest = style_.width - std::min(style_.width, width_of(line) + 3);
    const bool has_past = past_->at(gpu.id.index).size() > 1;
    const bool shows_throttling = is_wide_ || (!throttled.empty() && chart_rows_ == 0);
    if (rest >= 5)
      line += "  " + (shows_throttling || !has_past ? column(throttled, rest)
                                                    : chart_row(gpu, rest, 0, 1));
    lines_.push_back(line);

    const State state = gpu.verdict.state;
    const bool is_news =
        (state != State::kWorking && state != State::kFree) || (!is_wide_ && !throttled.empty());
    if (state == State::kHung || (chart_rows_ > 0 && is_news)) {
      const double lasted = std::round(snapshot_->at - gpu.verdict.since);
      const std::string why = (lasted > 0 ? "for " + spell_seconds(lasted) + ": " : "") +
                              gpu.evidence +
                              (throttled.empty() ? "" : "; throttled by " + throttled);
      add_text(paragraph("    ", why, style_.width));
    }
    for (const devices::MigSlice& slice : gpu.slices.value_or(std::vector<devices::MigSlice>{})) {
      lines_.push_back(
          gpu_row({"", "MIG " + slice.profile, column("", 13), "?", memory_cell(slice.memory)},
                  gauge({}, ""), memory_gauge(slice.memory)));
    }
    for (std::size_t row = chart_rows_ - 1;
         is_wide_ && has_past && now.utilization && chart_rows_ > 1 && row > 0; --row)
      lines_.push_back("    " + chart_row(gpu, style_.width - 5, row - 1, chart_rows_ - 1));
  }

  void draw_processes() {
    Cells cells{{"GPU", "PID", "User", "GiB", "Share", "Use", "Command"}};
    for (const WatchedGpu& gpu : snapshot_->gpus) {
      const std::string index = std::to_string(gpu.id.index);
      if (!gpu.knows_holders)
        cells.push_back({index, "?", "", "", "", "", "the driver does not list its processes"});
      for (const monitor::Holder& holder : gpu.holders) {
        cells.push_back(
            {index, std::to_string(holder.pid), holder.user(), memory_figure(holder.memory_bytes),
             holder.computes ? spell_share(holder.share) : "", figure(holder.utilization, "%"),
             holder.owner ? brief_command(holder.owner->command) : ""});
      }
    }
    if (cells.size() == 1) return;
    lines_.emplace_back();
    add_text(grid(cells, "rrlrrrl", style_));
  }

  void draw_jobs() {
    if (snapshot_->jobs.empty()) return;
    lines_.emplace_back();
    lines_.push_back(style_.dim("Under stoker run"));
    for (const monitor::RecordedJob& job : snapshot_->jobs) {
      std::string pace = job.finding ? "ending" : "no steps yet";
      if (job.progress && !job.steps_go_on) {
        pace = "no step for " + spell_seconds(job.seconds_since_step);
      } else if (job.progress) {
        pace = job.progress->samples_per_second
                   ? spell_number(*job.progress->samples_per_second) + " samples/s"
                   : spell_number(job.progress->steps_per_second) + " steps/s";
      }
      lines_.push_back("   " + style_.bold(pace) + "  " +
                       shortened(printable(fmt::format("{} {}  {}", job.user, job.pid,
                                                       brief_command(job.command))),
                                 style_.width - pace.size() - 6));
      if (!job.finding) continue;
      const std::optional<double> gain = job.finding->predicted_speedup;
      add_text(paragraph(
          "     ",
          job.finding->title +
              (gain ? "; a fix is predicted to be " + spell_factor(*gain) + " as fast" : ""),
          style_.width));
    }
  }

  const monitor::Snapshot* snapshot_;
  const std::map<unsigned, TopView::Past>* past_;
  Style style_;
  std::size_t chart_rows_;  // One more than a chart's height. At zero, evidence goes too.
  bool is_wide_;
  std::size_t name_width_;
  std::size_t gauge_width_;
  Lines lines_;
};

}  // namespace

void TopView::add(monitor::Snapshot snapshot) {
  snapshot_ = std::move(snapshot);
  for (const WatchedGpu& gpu : snapshot_.gpus) {
    Past& past = past_[gpu.id.index];
    past.push_back(gpu.figures.utilization);
    if (past.size() > kLongestPast) past.pop_front();
  }
}

std::vector<std::string> TopView::lines(const Style& style) const {
  constexpr std::size_t kTallestChart = 4;
  Lines plain = TopLines{snapshot_, past_, style, 1}.draw();
  if (!style.rows) return plain;
  if (plain.size() > *style.rows) return TopLines{snapshot_, past_, style, 0}.draw();
  const std::size_t height =
      (*style.rows - plain.size()) / std::max<std::size_t>(snapshot_.gpus.size(), 1);
  if (height == 0 || style.width < kWideFrom) return plain;
  return TopLines{snapshot_, past_, style, 1 + std::min(height, kTallestChart)}.draw();
}

}  // namespace stoker::report
