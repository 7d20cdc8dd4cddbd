#include "storage/cold_keeper.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/time.h"
#include "storage/page_cache.h"

namespace stoker::storage {
namespace {

constexpr Duration kShortestRest = std::chrono::milliseconds{50};
constexpr std::int64_t kRestOverWork = 9;
/// Dropping a large file also drops what the kernel has read ahead in it, so that is done less
/// often.
constexpr std::int64_t kReadAheadFrom = 8 << 20;
constexpr std::int64_t kLargeEveryNs = kSecondNs / 2;
constexpr std::int64_t kCheckEveryNs = 2 * kSecondNs;
constexpr std::size_t kFilesChecked = 50;
constexpr std::size_t kFilesAtOnce = 1024;

}  // namespace

ColdKeeper::ColdKeeper(const std::filesystem::path& folder) : listing_(list(folder, true)) {
  if (listing_.bytes == 0)
    throw Error{"--cold " + folder.string() + " has no data", "Name the data set's folder."};
  const std::vector<const Entry*> files = pointers_to(listing_.files);
  drop_files(listing_, files);
  most_kept_ = cached_fraction(listing_, files);
}

void ColdKeeper::start() {
  try {
    thread_ = std::thread{[this] { keep(); }};
  } catch (const std::system_error&) {
    most_kept_ = 1;
  }
}

void ColdKeeper::stop() {
  {
    const std::scoped_lock lock{mutex_};
    stopping_ = true;
  }
  woken_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void ColdKeeper::keep() {
  const std::vector<Entry>& files = listing_.files;
  const auto rest = [&](Duration time) {
    std::unique_lock lock{mutex_};
    return !woken_.wait_for(lock, time, [&] { return stopping_; });
  };
  std::int64_t large_at_ns = 0;
  std::int64_t check_at_ns = now_ns() + kCheckEveryNs;
  std::vector<const Entry*> checked;
  for (std::size_t i = 0; i < files.size(); i += 1 + (files.size() / kFilesChecked))
    checked.push_back(&files[i]);
  while (rest(kShortestRest)) {
    const bool large_too = now_ns() >= large_at_ns;
    if (large_too) large_at_ns = now_ns() + kLargeEveryNs;
    std::int64_t cpu_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
    for (std::size_t i = 0; i < files.size(); ++i) {
      if (large_too || files[i].bytes < kReadAheadFrom) drop_pages(listing_.open(files[i]).get());
      if ((i + 1) % kFilesAtOnce != 0 && i + 1 != files.size()) continue;
      if (!rest(kRestOverWork * Duration{read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_ns})) return;
      cpu_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
    }
    if (now_ns() < check_at_ns) continue;
    check_at_ns = now_ns() + (5 * kCheckEveryNs);
    for (const Entry* file : checked) drop_pages(listing_.open(*file).get());
    most_kept_ = std::max(most_kept_, cached_fraction(listing_, checked));
  }
}

}  // namespace stoker::storage
