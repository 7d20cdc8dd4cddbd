#include "storage/page_cache.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>

#include "base/files.h"
#include "base/interruption.h"
#include "base/parallel.h"
#include "devices/cgroup.h"
#include "devices/kernel_files.h"

namespace stoker::storage {
namespace {

constexpr std::int64_t kMappedAtOnce = std::int64_t{1} << 30;
constexpr std::size_t kFilesSampled = 2000;
constexpr std::size_t kDroppingThreads = 8;

}  // namespace

std::optional<std::int64_t> cached_bytes(int fd, std::int64_t bytes) {
  struct stat status{};
  if (fstat(fd, &status) != 0 ||
      (geteuid() != 0 && status.st_uid != geteuid() &&
       access(("/proc/self/fd/" + std::to_string(fd)).c_str(), W_OK) != 0))
    return std::nullopt;
  const std::int64_t page = sysconf(_SC_PAGESIZE);
  std::int64_t pages = 0;
  std::vector<unsigned char> flags;
  for (std::int64_t from = 0; from < bytes; from += kMappedAtOnce) {
    const auto length = static_cast<std::size_t>(std::min(kMappedAtOnce, bytes - from));
    void* const memory = mmap(nullptr, length, PROT_READ, MAP_SHARED, fd, from);
    if (memory == MAP_FAILED) return std::nullopt;
    flags.resize((length + page - 1) / page);
    const bool answered = mincore(memory, length, flags.data()) == 0;
    munmap(memory, length);
    if (!answered) return std::nullopt;
    pages += std::ranges::count_if(flags, [](unsigned char flag) { return (flag & 1U) != 0; });
  }
  return std::min(bytes, pages * page);
}

std::optional<double> cached_fraction(const Listing& listing, std::span<const Entry* const> files) {
  double cached = 0;
  double all = 0;
  for (std::size_t i = 0; i < files.size(); i += 1 + (files.size() / kFilesSampled)) {
    if (const auto own = cached_bytes(listing.open(*files[i]).get(), files[i]->bytes)) {
      cached += static_cast<double>(*own);
      all += static_cast<double>(files[i]->bytes);
    }
  }
  return all > 0 ? std::optional{cached / all} : std::nullopt;
}

void drop_pages(int fd, std::int64_t from, std::int64_t bytes) {
  posix_fadvise(fd, from, bytes, POSIX_FADV_DONTNEED);
}

void drop_files(const Listing& listing, std::span<const Entry* const> files) {
  parallel_for(files.size(), kDroppingThreads, [&](std::size_t i) {
    if (Interruption::happened()) return;
    const FileDescriptor file = listing.open(*files[i]);
    sync_file_range(
        file.get(), 0, 0,
        SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER);
    drop_pages(file.get());
  });
  // An overlay or a network file system writes out only for this.
  if (cached_fraction(listing, files) > 0.01 && syncfs(listing.root.get()) == 0) {
    parallel_for(files.size(), kDroppingThreads,
                 [&](std::size_t i) { drop_pages(listing.open(*files[i]).get()); });
  }
}

std::vector<const Entry*> pointers_to(const std::vector<Entry>& files) {
  std::vector<const Entry*> pointers;
  pointers.reserve(files.size());
  for (const Entry& file : files) pointers.push_back(&file);
  return pointers;
}

std::optional<double> memory_for_cache() {
  const std::optional<double> available =
      devices::times(devices::number_after(read_or_empty("/proc/meminfo"), "MemAvailable:"), 1024);
  const std::optional<double> limit = devices::read_cgroup().memory_limit_bytes;
  return limit && available ? std::min(limit, available) : std::max(limit, available);
}

}  // namespace stoker::storage
