#include "cli/live.h"

#include <unistd.h>

#include "import/recording/process_file.h"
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
    if (const auto* phase = std::get_if<wire::Phase>(&record))
      meter_.add(import::phase_from(*phase));
    ended = ended || std::holds_alternative<wire::End>(record);
  });
  if (ended) {
    ended_.insert(path_);
    file_.reset();
  }
}

}  // namespace stoker::cli
