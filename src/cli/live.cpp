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
  } catch (const std::exception&) {
    failed_ = true;
    hide();
  }
}

void LiveView::follow() {
  // Until one process shows steps, each that has not ended gets a turn.
  if (!file_ || !file_->progress()) {
    std::vector<std::filesystem::path> files = wire::event_files(folder_);
    std::erase_if(files, [&](const std::filesystem::path& file) { return ended_.contains(file); });
    if (files.empty()) return;
    if (const auto& next = files[attempts_++ % files.size()]; !file_ || next != path_) {
      path_ = next;
      file_.emplace(path_);
    }
  }
  monitor::Follower& file = file_.value();
  file.update();
  if (const std::optional<analysis::Progress> progress = file.progress()) line_.show(*progress);
  if (file.has_ended()) {
    ended_.insert(path_);
    file_.reset();
  }
}

}  // namespace stoker::cli
