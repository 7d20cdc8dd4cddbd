#include <fmt/ranges.h>

#include <thread>

#include "base/clock.h"
#include "base/interruption.h"
#include "cli/answer.h"
#include "cli/commands.h"
#include "cli/flags.h"
#include "report/terminal/full_screen.h"
#include "report/terminal/top_view.h"
#include "report/watching.h"

namespace stoker::cli {
namespace {

struct TopFlags {
  std::string interval = "1s";
  bool once = false;
  bool json = false;
};

int top_once(const TopFlags& flags) {
  monitor::Watch watch{monitor::Findings::kAtOnce};
  if (watch.fault()) throw Error{watch.fault().value()};
  monitor::Snapshot snapshot = watch.sample();
  // Without a GPU the host is all there is to see, and its rates take two looks.
  if (snapshot.gpus.empty()) {
    std::this_thread::sleep_for(std::chrono::milliseconds{200});
    snapshot.load = watch.load();
  }
  if (flags.json) {
    print_warnings(snapshot.warnings);
    print_json(report::top_json({snapshot}));
    return 0;
  }
  report::Style style = report::Style::of(STDOUT_FILENO);
  style.rows.reset();
  report::TopView view;
  view.add(std::move(snapshot));
  for (std::string& line : view.lines(style))
    print(STDOUT_FILENO, line.erase(line.find_last_not_of(' ') + 1) + "\n");
  return 0;
}

/// Returns how far it could scroll.
std::size_t draw_top(const report::TopView& view, report::FullScreen& screen, std::size_t scroll) {
  report::Style style = report::Style::of(STDOUT_FILENO);
  const std::size_t rows = std::max<std::size_t>(style.rows.value_or(24), 2) - 1;
  style.rows = rows;
  std::vector<std::string> lines = view.lines(style);
  const std::size_t hidden = lines.size() - std::min(lines.size(), rows);
  scroll = std::min(scroll, hidden);
  lines.erase(lines.begin(), lines.begin() + static_cast<std::ptrdiff_t>(scroll));
  lines.resize(rows);
  lines.push_back(
      style.dim(hidden > 0 ? fmt::format("q quits; arrows scroll through {} more lines", hidden)
                           : "q quits"));
  screen.show(std::move(lines));
  return scroll;
}

void top_live(Duration interval) {
  using Key = report::FullScreen::Key;
  monitor::Watch watch{monitor::Findings::kInBackground};
  if (watch.fault()) throw Error{watch.fault().value()};
  Interruption::watch();
  report::FullScreen screen;
  report::TopView view;
  std::size_t scroll = 0;
  std::int64_t next_ns = 0;
  for (Key key = Key::kNone; key != Key::kQuit && !Interruption::happened();
       key = screen.wait(Duration{next_ns - now_ns()})) {
    if (now_ns() >= next_ns) {
      next_ns = now_ns() + interval.count();
      view.add(watch.sample());
    }
    if (key == Key::kDown) ++scroll;
    if (key == Key::kUp && scroll > 0) --scroll;
    scroll = draw_top(view, screen, scroll);
  }
}

}  // namespace

Action add_top(CLI::App& command) {
  const auto flags = std::make_shared<TopFlags>();
  command.add_flag("--once", flags->once, "Print one screen and exit, as without a terminal");
  add_interval(command, flags->interval);
  add_json(command, flags->json);
  return [flags](const Words& /*job*/) {
    const Duration interval = interval_of(flags->interval);
    if (flags->once || flags->json || !report::is_capable_terminal(STDOUT_FILENO))
      return top_once(*flags);
    top_live(interval);
    _exit(0);  // A diagnosis may still be under way.
  };
}

}  // namespace stoker::cli
