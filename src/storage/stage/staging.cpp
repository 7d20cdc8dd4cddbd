#include "storage/stage/staging.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <future>

#include "base/clock.h"
#include "base/files.h"
#include "base/interruption.h"
#include "base/text.h"
#include "storage/live_job.h"
#include "storage/stage/cache.h"
#include "storage/stage/governor.h"
#include "storage/stage/mirror.h"
#include "wire/folder.h"

namespace stoker::storage {
namespace {

namespace fs = std::filesystem;

void check_apart(const fs::path& source, const fs::path& destination) {
  if (lies_in(destination, source))
    throw Error{destination.string() + " is inside the source", "Name a destination outside it."};
  if (lies_in(source, destination)) {
    throw Error{"the source is inside " + destination.string(),
                "Name the copy itself, as in " +
                    (destination / (source.filename().string() + "-copy")).string()};
  }
}

/// Locked, so that a second staging to the same place waits for this one and finds it done.
FileDescriptor claim_destination(const fs::path& folder, const fs::path& origin,
                                 const std::function<void()>& waiting) {
  std::error_code error;
  if (fs::create_directories(folder, error) && fs::is_directory(origin))
    fs::permissions(folder, fs::status(origin).permissions() | fs::perms::owner_all, error);
  FileDescriptor claimed{::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  if (!claimed || access(folder.c_str(), W_OK) != 0)
    throw Error{fmt::format("cannot write in {}: {}", folder.string(),
                            error ? error.message() : errno_text(errno)),
                "Name another destination."};
  wait_for_lock(claimed.get(), waiting);
  return claimed;
}

/// Outside the destination, which is to be the same as its source.
fs::path own_journal(const fs::path& origin, const fs::path& destination) {
  const std::string pair = origin.native() + '\n' + fs::canonical(destination).native();
  return state_folder() / fmt::format("staged/{:016x}", stable_hash(pair));
}

/// Sets the pace by a recorded job's.
class Protector {
 public:
  Protector(const StageRequest& request, Pacer& pacer)
      : job_(request.protect), limit_(request.limit), pacer_(&pacer) {
    adjust(0);
  }

  void adjust(std::int64_t moved) {
    const std::int64_t passed_ns = now_ns() - adjusted_ns_;
    if (passed_ns < kSecondNs) return;
    adjusted_ns_ += passed_ns;
    const double achieved =
        static_cast<double>(moved - std::exchange(moved_, moved)) / seconds_of(Duration{passed_ns});
    const std::optional<analysis::Progress> now = job_.look();
    // A job that was killed has no end in its recording.
    const bool is_gone = !now || instant_at(now_ns()) - now->last_step > std::chrono::minutes{5};
    if (is_gone) return pacer_->set_rate(limit_);
    if (governor_) {
      governor_->take(*now, achieved);
    } else {
      governor_.emplace(*now, limit_);
    }
    pacer_->set_rate(governor_.value().rate());
  }

  [[nodiscard]] std::optional<int> times_slowed() const {
    return governor_ ? std::optional{governor_->times_slowed()} : std::nullopt;
  }

 private:
  LiveJob job_;
  std::optional<double> limit_;
  Pacer* pacer_;
  std::optional<Governor> governor_;
  std::int64_t adjusted_ns_ = 0;
  std::int64_t moved_ = 0;
};

}  // namespace

Staging stage(const StageRequest& request, const std::function<void(const Staging&)>& progress,
              const std::function<void()>& waiting) {
  if (!request.protect.empty() && !wire::is_recording(request.protect))
    throw Error{"--protect " + request.protect.string() + " is no recording",
                "Name the folder that stoker run is writing."};
  const Listing source = list(request.source, request.follow_links);
  const fs::path origin = fs::canonical(request.source);
  const bool is_folder = fs::is_directory(origin);
  Staging staging{
      .destination = request.destination, .files = source.files.size(), .bytes = source.bytes};
  if (is_folder || request.capacity) {
    check_apart(origin, request.destination);
  } else if (lies_in(source.folder, request.destination) &&
             lies_in(request.destination, source.folder)) {
    throw Error{"the file is already in " + request.destination.string(), "Name another folder."};
  }
  std::optional<Cache> cache;
  if (request.capacity) {
    const std::string name = cache.emplace(request.destination, waiting).name_for(origin);
    staging.destination /= name;
    const Listing unfollowed = request.follow_links ? list(request.source, false) : Listing{};
    staging.dropped = cache->make_room(name, static_cast<double>(source.bytes), *request.capacity,
                                       request.follow_links ? unfollowed : source);
  }
  const FileDescriptor destination = claim_destination(staging.destination, origin, waiting);
  const fs::path journal_file = cache ? cache->journal_of(staging.destination.filename())
                                      : own_journal(origin, staging.destination);
  Journal journal{journal_file, origin};
  futimens(journal.fd(), nullptr);
  staging.hold = FileDescriptor{::open(journal_file.c_str(), O_RDONLY)};
  flock(staging.hold.get(), LOCK_SH);

  Pacer pacer{request.limit};
  Mirror mirror{request, source, destination.get(), journal, pacer, staging};
  std::optional<Protector> protector;
  if (!request.protect.empty()) protector.emplace(request, pacer);
  const std::int64_t began_ns = now_ns();
  std::future<void> done = std::async(std::launch::async, [&] { mirror.run(); });
  for (bool ended = false; !ended;) {
    ended = done.wait_for(std::chrono::milliseconds{200}) == std::future_status::ready;
    mirror.count(staging);
    if (protector) protector->adjust(staging.copied_bytes);
    staging.seconds = seconds_of(Duration{now_ns() - began_ns});
    staging.rate = pacer.rate();
    progress(staging);
  }
  done.get();
  mirror.conclude(staging);
  if (protector) staging.times_slowed = protector->times_slowed();
  if (protector && !staging.times_slowed)
    staging.warnings.push_back(
        {"nothing-to-protect",
         "The recorded job made no steps meanwhile, so the copy did not follow it."});
  return staging;
}

}  // namespace stoker::storage
