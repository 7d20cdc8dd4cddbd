#include <fmt/format.h>

#include <cmath>
#include <map>
#include <set>

#include "base/text.h"
#include "usage/smi/layout.h"
#include "usage/smi/log.h"
#include "usage/smi/rounds.h"
#include "usage/smi/times.h"
#include "usage/smi/values.h"

namespace stoker::usage::smi {
namespace {

constexpr std::size_t kMostLinesBeforeHeader = 200;
constexpr std::size_t kMostGpus = 4096;
constexpr std::size_t kMostRows = 100'000'000;
constexpr std::size_t kMostGpusBetweenHeaders = 16;
constexpr double kDay = 86400;

/// A spreadsheet that expected another separator puts each line into one cell.
std::string_view unwrapped(std::string_view line) {
  if (!line.starts_with('"')) return line;
  const std::size_t close = line.find('"', 1);
  const bool alone = close != std::string_view::npos &&
                     line.find_first_not_of(",;\t ", close + 1) == std::string_view::npos;
  return alone ? line.substr(1, close - 1) : line;
}

class TableReader {
 public:
  TableReader(Lines& lines, const LogHints& hints) : lines_(&lines), hints_(&hints) {
    if (hints.columns.empty()) return;
    layout_ = Layout::of_header(hints.columns);
    if (!layout_) {
      throw Error{"--columns names none of utilization.gpu, memory.used and power.draw",
                  "Give the list that nvidia-smi was given as --query-gpu."};
    }
  }

  std::vector<Series> read(std::vector<Warning>& warnings) && {
    for (std::string_view line; lines_->next(line);) {
      line = unwrapped(line);
      if (line.find_first_not_of(" \t,;|\"") == std::string_view::npos) continue;
      if ((layout_ && take_row(*layout_, line)) || take_header(line)) continue;
      const bool is_remark = trimmed(line).starts_with('#');
      if (layout_ && !is_remark && (has_header_ || rows_ > 0) && skipped_++ == 0)
        first_skipped_ = lines_->number();
      if (!is_remark && std::ranges::any_of(line, is_digit)) unread_ = line.substr(0, 120);
      if (rows_ == 0 && lines_->number() > kMostLinesBeforeHeader) break;
    }
    if (rows_ == 0) refuse();
    if (skipped_ > 0) {
      warnings.push_back(
          {"unreadable-rows", fmt::format("{}: left out {}, the first at line {}", lines_->name(),
                                          counted(skipped_, "unreadable row"), first_skipped_)});
    }
    return finish();
  }

 private:
  struct Rows {
    Series series;
    std::vector<double> day_first;  // Each sample's other time, from the first that has one.
  };

  void refuse() const {
    if (!bad_time_.empty()) {
      throw Error{fmt::format("{}: \"{}\" is not a date and time", lines_->name(), bad_time_),
                  "A spreadsheet may have cut it: save the column as yyyy-mm-dd hh:mm:ss, or "
                  "ignore it by giving --interval."};
    }
    if (unread_.empty()) return;
    if (!layout_) {
      throw Error{fmt::format("{} has no header that names utilization.gpu, memory.used or "
                              "power.draw, and rows such as: {}",
                              lines_->name(), unread_),
                  "Name its columns as --query-gpu did, as in --columns "
                  "timestamp,utilization.gpu,memory.used"};
    }
    throw Error{fmt::format("{}: no row fits the {} named, such as: {}", lines_->name(),
                            counted(layout_->columns, "column"), unread_),
                "Name every column of the log, in its order, with --columns."};
  }

  bool take_header(std::string_view line) {
    std::optional<Layout> layout = Layout::of_header(line);
    if (!layout) return false;
    if (has_header_ && rows_ > rows_at_header_)
      rows_between_headers_.insert(rows_ - rows_at_header_);
    rows_at_header_ = rows_;
    layout_ = std::move(layout);
    has_header_ = true;
    return true;
  }

  bool split(Layout& layout, std::string_view line) {
    const auto fits = [&](char separator) {
      split_row(line, separator, cells_);
      while (cells_.size() > layout.columns && cells_.back().empty()) cells_.pop_back();
      return cells_.size() == layout.columns;
    };
    if (fits(layout.separator)) return true;
    if (has_header_) return cells_.size() > layout.columns && layout.columns > 20;
    for (const char separator : std::string_view{rows_ == 0 ? ";\t,| " : ""}) {
      if (!fits(separator)) continue;
      layout.separator = separator;
      return true;
    }
    return false;
  }

  /// Nothing if the row should have a time and has none.
  std::optional<Stamp> time_of(const Layout& layout) {
    if (!layout.has(Field::kTime) && !layout.has(Field::kDate)) return Stamp{.has_date = false};
    const std::string_view date = layout.cell(cells_, Field::kDate);
    const std::string_view text =
        layout.cell(cells_, layout.has(Field::kTime) ? Field::kTime : Field::kDate);
    // The rows of one round often have one time.
    if (text != last_time_ || date != last_date_) {
      last_time_ = text;
      last_date_ = date;
      last_stamp_ =
          stamp_in(date.empty() || date == text ? last_time_ : last_date_ + " " + last_time_);
    }
    const Stamp stamp = last_stamp_;
    if (stamp.month_first || stamp.day_first) return stamp;
    if (hints_->interval_seconds && !has_clock_ && leading_number(text))
      return Stamp{.has_date = false};
    if (bad_time_.empty() && leading_number(text)) bad_time_ = text.substr(0, 60);
    return std::nullopt;
  }

  Rows& rows_of(const Layout& layout) {
    const auto cell = [&](Field field) { return layout.cell(cells_, field); };
    key_.assign(cell(Field::kHost));
    for (const Field field : {Field::kIndex, Field::kUuid, Field::kBus})
      key_.append("\n").append(cell(field));
    names_gpus_ = layout.has(Field::kIndex) || layout.has(Field::kUuid) || layout.has(Field::kBus);
    const auto [place, is_new] = places_.try_emplace(key_, all_.size());
    if (!names_gpus_ && models_.size() < kMostGpus) models_.emplace_back(cell(Field::kName));
    if (!is_new) return all_[place->second];
    if (all_.size() == kMostGpus)
      throw Error{lines_->name() + " names over 4,096 GPUs", "Check the order of its columns."};
    count_ = leading_number<std::size_t>(cell(Field::kCount));
    std::optional<float> total = bytes_in(cell(Field::kMemoryTotal), layout.memory_unit);
    const std::optional<float> used = bytes_in(cell(Field::kMemoryUsed), layout.memory_unit);
    const std::optional<float> free = bytes_in(cell(Field::kMemoryFree), layout.memory_unit);
    if (!total && used && free) total = *used + *free;
    const auto named = [&](Field field) {
      return std::string{cell(field).starts_with('[') ? "" : cell(field)};  // As "[N/A]" does.
    };
    const GpuName name{
        named(Field::kHost),
        leading_number<int>(cell(Field::kIndex)).value_or(static_cast<int>(all_.size())),
        named(Field::kUuid), named(Field::kName), total};
    return all_.emplace_back(Rows{.series = {.gpu = name}});
  }

  bool take_row(Layout& layout, std::string_view line) {
    if (!split(layout, line)) return false;
    const auto cell = [&](Field field) { return layout.cell(cells_, field); };
    Sample sample{.utilization = number_in(cell(Field::kUtilization)),
                  .memory_traffic = number_in(cell(Field::kTraffic)),
                  .memory_bytes = bytes_in(cell(Field::kMemoryUsed), layout.memory_unit),
                  .watts = number_in(cell(Field::kPower)),
                  .watt_limit = number_in(cell(Field::kPowerLimit))};
    const bool has_figure = sample.utilization || sample.memory_bytes || sample.watts ||
                            number_in(cell(Field::kMemoryFree));
    const std::string_view use = cell(Field::kUtilization);
    if (!has_figure && !use.starts_with('[') && !is_one_of(use, {"N/A", "-"})) return false;
    if (sample.utilization > 100 ||
        std::ranges::any_of(use, [](char c) { return c == 'B' || c == 'W' || c == ':'; }))
      return false;
    if (layout.has(Field::kIndex) && !leading_number(cell(Field::kIndex))) return false;
    const std::optional<Stamp> stamp = time_of(layout);
    if (!stamp) return false;
    if (++rows_ > kMostRows)
      throw Error{lines_->name() + " has over 100 million rows", "Give a part of it at a time."};
    has_clock_ = has_clock_ || stamp->month_first || stamp->day_first;
    has_date_ = stamp->has_date;
    sample.at = stamp->month_first.value_or(NAN);
    Rows& rows = rows_of(layout);
    if (stamp->day_first != stamp->month_first || !rows.day_first.empty()) {
      while (rows.day_first.size() < rows.series.samples.size())
        rows.day_first.push_back(rows.series.samples[rows.day_first.size()].at);
      rows.day_first.push_back(stamp->day_first.value_or(NAN));
    }
    rows.series.samples.push_back(sample);
    return true;
  }

  /// Of the two readings of its dates, the one that all rows allow and that keeps them closest.
  void settle_dates(Rows& rows) const {
    std::vector<Sample>& samples = rows.series.samples;
    if (rows.day_first.empty()) return;
    double month_first = 0;
    double day_first = 0;
    for (std::size_t i = 0; i < samples.size(); ++i) {
      month_first += std::abs(samples[i].at - samples[i > 0 ? i - 1 : 0].at);
      day_first += std::abs(rows.day_first[i] - rows.day_first[i > 0 ? i - 1 : 0]);
    }
    if (std::isnan(month_first) && std::isnan(day_first)) {
      throw Error{lines_->name() + " has dates with the day first and dates with the month first",
                  "Save the column as yyyy-mm-dd hh:mm:ss."};
    }
    if (!std::isnan(month_first) && (std::isnan(day_first) || month_first <= day_first)) return;
    for (std::size_t i = 0; i < samples.size(); ++i) samples[i].at = rows.day_first[i];
  }

  static void pass_midnights(std::vector<Sample>& samples) {
    for (std::size_t i = 1; i < samples.size(); ++i)
      samples[i].at +=
          kDay * std::max(0.0, std::ceil((samples[i - 1].at - samples[i].at - 3601) / kDay));
  }

  [[nodiscard]] std::vector<std::vector<Sample>> by_gpu(std::vector<Sample> samples) const {
    if (names_gpus_) return {std::move(samples)};
    if (hints_->gpus) return split_in_turn(samples, static_cast<std::size_t>(*hints_->gpus));
    if (count_ > 0U) return split_in_turn(samples, count_.value_or(1));
    if (has_clock_) return split_by_time(samples, lines_->name());
    const bool header_a_round = rows_between_headers_.size() == 1 &&
                                *rows_between_headers_.begin() <= kMostGpusBetweenHeaders;
    return split_in_turn(samples, header_a_round ? *rows_between_headers_.begin() : 1);
  }

  /// nvidia-smi writes whole percents, and a spreadsheet can turn "95 %" into 0.95.
  void restore_percents() {
    bool has_fraction = false;
    for (const Rows& rows : all_) {
      for (const Sample& sample : rows.series.samples) {
        if (sample.utilization > 1) return;
        has_fraction = has_fraction || (sample.utilization > 0 && sample.utilization < 1);
      }
    }
    if (!has_fraction) return;
    for (Rows& rows : all_) {
      for (Sample& sample : rows.series.samples) {
        if (sample.utilization) *sample.utilization *= 100;
        if (sample.memory_traffic) *sample.memory_traffic *= 100;
      }
    }
  }

  std::vector<Series> finish() {
    if (!has_clock_ && !hints_->interval_seconds && rows_ > all_.size()) {
      throw Error{lines_->name() + " has no timestamps",
                  "Say how often it was sampled, as in --interval 1s."};
    }
    restore_percents();
    std::vector<Series> found;
    for (Rows& rows : all_) {
      settle_dates(rows);
      if (has_clock_)
        std::erase_if(rows.series.samples, [](const Sample& one) { return std::isnan(one.at); });
      if (rows.series.samples.empty()) continue;
      if (has_clock_ && !has_date_) pass_midnights(rows.series.samples);
      int index = 0;
      for (std::vector<Sample>& samples : by_gpu(std::move(rows.series.samples))) {
        for (std::size_t i = 0; !has_clock_ && i < samples.size(); ++i)
          samples[i].at = static_cast<double>(i) * hints_->interval_seconds.value_or(1);
        Series& series = found.emplace_back(Series{rows.series.gpu, std::move(samples), has_date_});
        if (names_gpus_) continue;
        series.gpu.model = models_[std::min(static_cast<std::size_t>(index), models_.size() - 1)];
        series.gpu.index = index++;
      }
    }
    return found;
  }

  Lines* lines_;
  const LogHints* hints_;
  std::optional<Layout> layout_;
  Row cells_;
  std::string key_;
  std::string last_date_;
  std::string last_time_;
  Stamp last_stamp_;
  std::map<std::string, std::size_t> places_;  // In `all_`.
  std::vector<Rows> all_;
  std::vector<std::string> models_;  // Of the first rows, where no column names the GPU.
  std::optional<std::size_t> count_;
  std::set<std::size_t> rows_between_headers_;
  std::size_t rows_ = 0;
  std::size_t rows_at_header_ = 0;
  std::size_t skipped_ = 0;
  std::size_t first_skipped_ = 0;
  std::string unread_;
  std::string bad_time_;
  bool has_header_ = false;
  bool has_clock_ = false;
  bool has_date_ = false;
  bool names_gpus_ = false;
};

}  // namespace

std::vector<Series> read_table(Lines& lines, const LogHints& hints,
                               std::vector<Warning>& warnings) {
  return TableReader{lines, hints}.read(warnings);
}

}  // namespace stoker::usage::smi
