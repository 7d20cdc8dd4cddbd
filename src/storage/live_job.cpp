#include "storage/live_job.h"

#include "wire/folder.h"

namespace stoker::storage {

std::optional<analysis::Progress> LiveJob::look() {
  if (!wire::is_recording(recording_)) return std::nullopt;
  for (const std::filesystem::path& path : wire::event_files(recording_)) {
    monitor::Follower& file = files_.try_emplace(path, path).first->second;
    if (!file.has_ended()) file.update();
    if (!file.has_ended() && file.progress()) return file.progress();
  }
  return std::nullopt;
}

bool LiveJob::has_ended() const { return wire::read_folder(recording_).outcome.has_value(); }

}  // namespace stoker::storage
