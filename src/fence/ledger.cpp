#include "fence/ledger.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace stoker::fence {
namespace {

// The lock on entry 0 is held while a process adds up and writes.
constexpr std::size_t kEntries = 512;

constexpr off_t place_of(std::size_t entry) {
  return static_cast<off_t>(entry * sizeof(std::uint64_t));
}

flock lock_of(std::size_t entry, short type) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = place_of(entry), .l_len = 1};
}

bool set_lock(int fd, int command, std::size_t entry, short type) {
  flock lock = lock_of(entry, type);
  while (fcntl(fd, command, &lock) != 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

}  // namespace

void Ledger::open(const char* path) {
  fd_ = path == nullptr ? -1 : ::open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
  for (entry_ = 1; entry_ < kEntries; ++entry_) {
    if (set_lock(fd_, F_SETLK, entry_, F_WRLCK)) return set(0);
  }
  fd_ = -1;
}

void Ledger::set(std::uint64_t bytes) const {
  [[maybe_unused]] const ssize_t written = pwrite(fd_, &bytes, sizeof bytes, place_of(entry_));
}

std::uint64_t Ledger::of_others() const {
  std::array<std::uint64_t, kEntries> entries{};
  if (pread(fd_, entries.data(), sizeof entries, 0) <= 0) return 0;
  std::uint64_t sum = 0;
  for (std::size_t entry = 1; entry < kEntries; ++entry) {
    flock lock = lock_of(entry, F_WRLCK);
    if (entries[entry] != 0 && fcntl(fd_, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK)
      sum += entries[entry];
  }
  return sum;
}

bool Ledger::try_set(std::uint64_t bytes, std::uint64_t limit) const {
  set_lock(fd_, F_SETLKW, 0, F_WRLCK);
  const bool fits = bytes <= limit && of_others() <= limit - bytes;
  if (fits) set(bytes);
  set_lock(fd_, F_SETLK, 0, F_UNLCK);
  return fits;
}

}  // namespace stoker::fence
