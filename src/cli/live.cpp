#include "cli/live.h"

#include <unistd.h>

#include <utility>

#include "wire/folder.h"

namespace stoker::cli {

LiveView::LiveView(std::filesystem::path folder)
    : folder_(std::move(folder)), line_(STDERR_FILENO) {}

void LiveView::update() {
  if (failed_) return;
  try {
    follow();
    if (const std::optional<analysis::Progress> progress = meter_.progress()) line_.show(*progress);
  } catch (const std::exception&) {
    failed_ = true;
    hide();
  }
}

void LiveView::take(const wire::Record& record) {
  if (const auto* phase = std::get_if<wire::Phase>(&record)) {
    if (phase->type == wire::PhaseType::kFetch || phase->type == wire::PhaseType::kLoaderStart)
      meter_.add_data_wait(Duration{phase->duration_ns});
    if (!phase->has(wire::kEndsStep)) return;
    // The recorder counts anew when it meets a better sign of a step.
    if (std::exchange(step_sign_, phase->type) != phase->type) meter_ = {};
    meter_.add_steps(1, instant_at(phase->end_ns()));
  } else if (const auto* stretch = std::get_if<wire::Stretch>(&record)) {
    std::size_t steps = 0;
    for (const auto& entry : stretch->steps) steps += entry.second;
    meter_.add_data_wait(
        Duration{stretch->spent_ns[static_cast<std::size_t>(wire::PhaseType::kFetch)]});
    meter_.add_steps(steps, instant_at(stretch->begin_ns + stretch->duration_ns));
  }
}

void LiveView::follow() {
  // Until one process shows steps, each that has not ended gets a turn.
  if (!file_ || !meter_.progress()) {
    std::vector<std::filesystem::path> files = wire::event_files(folder_);
    std::erase_if(files, [&](const std::filesystem::path& file) { return ended_.contains(file); });
    if (files.empty()) return;
    if (const auto& next = files[attempts_++ % files.size()]; !file_ || next != path_) {
      path_ = next;
      file_.emplace(path_);
      meter_ = {};
    }
  }
  bool ended = false;
  file_.value().read_new([&](const wire::Record& record) {
    take(record);
    ended = ended || std::holds_alternative<wire::End>(record);
  });
  if (ended) {
    ended_.insert(path_);
    file_.reset();
  }
}

}  // namespace stoker::cli
