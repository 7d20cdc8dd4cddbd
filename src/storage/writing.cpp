#include "storage/writing.h"

#include <fcntl.h>
#include <sys/statvfs.h>

#include <cmath>
#include <cstring>
#include <random>

#include "base/clock.h"
#include "base/error.h"
#include "base/interruption.h"
#include "storage/page_cache.h"

namespace stoker::storage {
namespace {

/// After a pause, no more than so many seconds' worth goes at once.
constexpr double kLongestBurst = 0.25;
constexpr std::int64_t kOnTheirWay = 32 << 20;
/// The kernel drops only whole folios, which are no larger than this.
constexpr std::int64_t kDroppedTogether = 8 << 20;
constexpr std::int64_t kLeastScratch = 1 << 20;
constexpr std::int64_t kLongestCheckpointNs = 20 * kSecondNs;

}  // namespace

Error cannot_write(const std::filesystem::path& folder, int code) {
  return {"cannot write in " + folder.string() + ": " + errno_text(code),
          "Name another folder on the same storage with --scratch."};
}

bool Pacer::wait_for(std::int64_t bytes) {
  const std::scoped_lock turn{turn_};
  for (Duration rest{}; Interruption::sleep(rest);) {
    const std::scoped_lock lock{mutex_};
    if (stopped_ || !rate_) return !stopped_;
    const std::int64_t at_ns = now_ns();
    if (credited_ns_ != 0) credit_ += *rate_ * seconds_of(Duration{at_ns - credited_ns_});
    credited_ns_ = at_ns;
    const auto wanted = static_cast<double>(bytes);
    credit_ = std::min(credit_, wanted + (*rate_ * kLongestBurst));
    if (credit_ >= wanted) {
      credit_ -= wanted;
      return true;
    }
    rest = from_seconds(std::min((wanted - credit_) / *rate_, 0.05));
  }
  return false;
}

void Pacer::set_rate(std::optional<double> bytes_per_second) {
  const std::scoped_lock lock{mutex_};
  rate_ = bytes_per_second;
}

std::optional<double> Pacer::rate() {
  const std::scoped_lock lock{mutex_};
  return rate_;
}

void Pacer::stop() {
  const std::scoped_lock lock{mutex_};
  stopped_ = true;
}

bool StreamWriter::write(std::string_view block) {
  if (lseek(fd_, at_, SEEK_SET) < 0 || !write_all(fd_, block)) return false;
  const auto bytes = static_cast<std::int64_t>(block.size());
  sync_file_range(fd_, at_, bytes, SYNC_FILE_RANGE_WRITE);
  at_ += bytes;
  const std::int64_t arrived = (at_ - kOnTheirWay) / kDroppedTogether * kDroppedTogether;
  return arrived <= dropped_ || drop_until(arrived);
}

bool StreamWriter::drop_until(std::int64_t end) {
  const bool failed = sync_file_range(fd_, dropped_, end - dropped_,
                                      SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE |
                                          SYNC_FILE_RANGE_WAIT_AFTER) != 0;
  if (failed && (errno == EIO || errno == ENOSPC || errno == EDQUOT)) return false;
  drop_pages(fd_, dropped_, end - dropped_);
  dropped_ = end;
  return true;
}

double free_bytes(const std::filesystem::path& folder) {
  struct statvfs space{};
  if (statvfs(folder.c_str(), &space) != 0 || space.f_blocks == 0) return INFINITY;
  return static_cast<double>(space.f_bavail) * static_cast<double>(space.f_frsize);
}

Scratch Scratch::in(const std::filesystem::path& folder, std::int64_t wanted_bytes) {
  Scratch scratch{FileDescriptor{::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600)},
                  static_cast<std::int64_t>(
                      std::min(static_cast<double>(wanted_bytes), free_bytes(folder) / 10))};
  if (!scratch.file) {  // NFS has no such files.
    std::string name = folder / ".stoker-XXXXXX";
    scratch.file = FileDescriptor{mkostemp(name.data(), O_CLOEXEC)};
    if (!scratch.file) throw cannot_write(folder, errno);
    unlink(name.c_str());
  }
  if (scratch.bytes < std::min(wanted_bytes, kLeastScratch)) throw cannot_write(folder, ENOSPC);
  return scratch;
}

std::string noise(std::int64_t bytes) {
  std::string text(static_cast<std::size_t>(bytes), '\0');
  std::mt19937_64 random{std::random_device{}()};
  for (std::size_t at = 0; at < text.size(); at += sizeof(std::uint64_t)) {
    const std::uint64_t word = random();
    std::memcpy(&text[at], &word, std::min(sizeof word, text.size() - at));
  }
  return text;
}

CheckpointWrite time_checkpoint(const std::filesystem::path& folder, std::int64_t wanted_bytes) {
  const Scratch scratch = Scratch::in(folder, wanted_bytes);
  const std::string block = noise(kDroppedTogether);
  CheckpointWrite result;
  const std::int64_t began_ns = now_ns();
  while (result.bytes < scratch.bytes && !Interruption::happened() &&
         now_ns() - began_ns < kLongestCheckpointNs) {
    const std::string_view part =
        std::string_view{block}.substr(0, static_cast<std::size_t>(scratch.bytes - result.bytes));
    if (!write_all(scratch.file.get(), part)) throw cannot_write(folder, errno);
    result.bytes += static_cast<std::int64_t>(part.size());
  }
  const std::int64_t written_ns = now_ns();
  if (fsync(scratch.file.get()) != 0) throw cannot_write(folder, errno);
  result.sync_seconds = seconds_of(Duration{now_ns() - written_ns});
  result.seconds = seconds_of(Duration{now_ns() - began_ns});
  return result;
}

}  // namespace stoker::storage
