#include <fmt/ranges.h>

#include "base/text.h"
#include "report/terminal/grid.h"
#include "report/terminal/page.h"
#include "report/watching.h"

namespace stoker::report {
namespace {

using usage::State;
using Priced = std::optional<diagnose::Price>;

constexpr std::size_t kHoldersShown = 10;

std::optional<double> hours_of(std::optional<double> seconds) {
  return devices::times(seconds, 1 / usage::kHourSeconds);
}

std::optional<double> cost_of(std::optional<double> seconds, const Priced& price) {
  return price ? devices::times(hours_of(seconds), price->amount) : std::nullopt;
}

Json tally_json(const usage::GpuUse& use, const Priced& price) {
  const usage::Tally& tally = use.tally;
  const auto timed = [&](std::optional<double> value) {
    return use.is_timed ? value : std::nullopt;
  };
  const auto hours_in = [&](State state, bool is_known = true) {
    return json_of(is_known && tally.idle_seconds() ? timed(hours_of(tally.seconds[state]))
                                                    : std::nullopt);
  };
  return {{"hours", json_of(timed(hours_of(tally.all_seconds())))},
          {"idle_hours", json_of(timed(hours_of(tally.idle_seconds())))},
          {"mean_utilization_percent", json_of(tally.mean_utilization())},
          {"cost", json_of(timed(cost_of(tally.all_seconds(), price)))},
          {"idle_cost", json_of(timed(cost_of(tally.idle_seconds(), price)))},
          {"working_hours", hours_in(State::kWorking)},
          {"starved_hours", hours_in(State::kStarved)},
          {"held_idle_hours", hours_in(State::kHeldIdle, use.knows_holders)},
          {"hung_hours", hours_in(State::kHung)},
          {"free_hours", hours_in(State::kFree, use.knows_holders)},
          {"unknown_hours", json_of(timed(hours_of(tally.seconds[State::kUnknown])))},
          {"energy_kwh", json_of(timed(tally.kilowatt_hours()))},
          {"peak_memory_bytes", json_of(tally.peak_memory_bytes)}};
}

/// Of all GPUs whose hours are known.
usage::GpuUse total_of(const usage::Account& account) {
  usage::GpuUse total{.is_timed = false};
  for (const usage::GpuUse& use : account.gpus) {
    if (!use.is_timed) continue;
    total.tally += use.tally;
    total.is_timed = true;
    total.knows_holders = total.knows_holders && use.knows_holders;
    if (use.gap_seconds) total.gap_seconds = total.gap_seconds.value_or(0) + *use.gap_seconds;
  }
  return total;
}

class UsagePage : Page {
 public:
  UsagePage(const usage::Account& account, Priced price, const Style& style)
      : Page(style), account_(&account), price_(std::move(price)) {}

  std::string draw() && {
    draw_total(total_of(*account_));
    Cells gpus{headings("", "Model")};
    for (const usage::GpuUse& use : account_->gpus)
      gpus.push_back(row(use.gpu.label(), use.gpu.model, use));
    draw_table(gpus, account_->gpus.size());
    for (const auto* holders : {&account_->users, &account_->jobs}) {
      if (holders == &account_->jobs &&
          std::ranges::all_of(*holders, &std::string::empty, &usage::HolderUse::command))
        break;
      Cells cells{headings("User", holders == &account_->jobs ? "Job" : "")};
      for (const usage::HolderUse& use : *holders) {
        if (cells.size() <= kHoldersShown)
          cells.push_back(row(use.user, brief_command(use.command), {.tally = use.tally}));
      }
      draw_table(cells, holders->size());
    }
    draw_sharers();
    return take();
  }

 private:
  static std::string or_unknown(std::optional<double> value, const auto& spell) {
    return value ? spell(*value) : "unknown";
  }

  [[nodiscard]] std::string cost(std::optional<double> seconds) const {
    if (!price_) return "";
    return or_unknown(cost_of(seconds, price_),
                      [&](double sum) { return spell_money(sum, price_->currency); });
  }

  void draw_total(const usage::GpuUse& total) {
    const usage::Tally& tally = total.tally;
    const std::optional<double> idle = tally.idle_seconds();
    if (!idle)
      return heading(account_->gpus.empty() ? "There are no samples from that time."
                                            : "How long the GPUs were idle is unknown.");
    heading(fmt::format(
        "{} of {} of {}GPU time was idle ({}){}.", spell_seconds(*idle),
        spell_seconds(tally.judged_seconds()), tally.seconds[State::kUnknown] > 0 ? "known " : "",
        spell_share(*idle / tally.judged_seconds()), price_ ? ", which cost " + cost(idle) : ""));
    add("\n");
    std::vector<std::string> parts;
    for (const State state : kEvery<State>) {
      const bool is_merged = state == State::kFree && !total.knows_holders;
      if (tally.seconds[state] > 0)
        parts.push_back(fmt::format("{} {}", is_merged ? "idle" : usage::kStateNames[state],
                                    spell_seconds(tally.seconds[state])));
    }
    line("States", fmt::format("{}", fmt::join(parts, ", ")));
    if (total.gap_seconds > 0.0)
      line("Gaps", spell_seconds(total.gap_seconds.value_or(0)) +
                       " without samples is unknown, and not counted");
    if (price_) line("Cost", cost(tally.all_seconds()) + " in all");
  }

  [[nodiscard]] std::vector<std::string> headings(const char* first, const char* second) const {
    return {first,
            second,
            "Time",
            "Idle",
            "Mean use",
            "Energy",
            price_ ? "Cost" : "",
            price_ ? "Idle cost" : ""};
  }

  [[nodiscard]] std::vector<std::string> row(const std::string& first, const std::string& second,
                                             const usage::GpuUse& use) const {
    const usage::Tally tally = use.is_timed ? use.tally : usage::Tally{};
    return {first,
            second,
            use.is_timed ? spell_seconds(tally.all_seconds()) : "unknown",
            or_unknown(tally.idle_seconds(), spell_seconds),
            or_unknown(devices::times(use.tally.mean_utilization(), 0.01), spell_share),
            or_unknown(tally.kilowatt_hours(),
                       [](double kwh) {
                         return kwh < 0.01 ? spell_number(1000 * kwh) + " Wh"
                                           : spell_amount(1000 * kwh, "Wh");
                       }),
            cost(use.is_timed ? std::optional{tally.all_seconds()} : std::nullopt),
            cost(tally.idle_seconds())};
  }

  void draw_table(Cells cells, std::size_t all) {
    if (all == 0) return;
    if (std::all_of(cells.begin() + 1, cells.end(), [](const auto& one) { return one[1].empty(); }))
      cells[0][1].clear();
    add("\n" + grid(cells, "llrrrrrr", style_));
    if (all >= cells.size()) add(fmt::format("   and {} more in --json\n", all + 1 - cells.size()));
  }

  void draw_sharers() {
    std::vector<usage::Sharers> groups = usage::could_share(*account_);
    if (groups.empty()) return;
    add("\n");
    heading("Predicted to fit on one GPU, by peak memory and mean use:");
    groups.resize(std::min(groups.size(), kHoldersShown));
    for (usage::Sharers& group : groups) {
      for (std::string& name : group.names) name = shortened(name, 60);
      add(paragraph(
          "   ",
          fmt::format("{} ({} of its memory, {} use)", fmt::join(group.names, " + "),
                      spell_share(group.memory_share), spell_share(group.utilization / 100)),
          style_.width));
    }
  }

  const usage::Account* account_;
  Priced price_;
};

}  // namespace

Json usage_json(const usage::Account& account, const Priced& price) {
  const auto named = [](const std::string& text) { return text.empty() ? Json{} : Json(text); };
  const auto gpu_json = [&](const usage::GpuUse& use) {
    Json json{{"index", json_of(use.gpu.index)},
              {"name", named(use.gpu.model)},
              {"uuid", named(use.gpu.uuid)},
              {"host", named(use.gpu.host)}};
    json.update(tally_json(use, price));
    json["gap_hours"] = json_of(hours_of(use.gap_seconds));
    return json;
  };
  const auto holder_json = [&](const usage::HolderUse& use) {
    Json json{{"user", use.user}, {"command", named(use.command)}};
    json.update(tally_json({.tally = use.tally}, price));
    return json;
  };
  const auto sharers_json = [](const usage::Sharers& group) -> Json {
    return {{"jobs", group.names},
            {"predicted_memory_percent", 100 * group.memory_share},
            {"predicted_utilization_percent", group.utilization}};
  };
  const bool knows_users = account.source != "logs";
  return {{"schema", kSchema},
          {"source", account.source},
          {"from_unix_seconds", json_of(account.from)},
          {"to_unix_seconds", json_of(account.to)},
          {"currency", price ? named(price->currency) : Json{}},
          {"total", tally_json(total_of(account), price)},
          {"gpus", array_of(account.gpus, gpu_json)},
          {"users", knows_users ? array_of(account.users, holder_json) : Json{}},
          {"jobs", account.source == "history" ? array_of(account.jobs, holder_json) : Json{}},
          {"could_share", array_of(usage::could_share(account), sharers_json)},
          {"warnings", array_of(account.warnings, warning_json)}};
}

std::string usage_text(const usage::Account& account, const Priced& price, const Style& style) {
  return UsagePage{account, price, style}.draw();
}

}  // namespace stoker::report
