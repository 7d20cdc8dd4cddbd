#include "storage/read_test.h"

#include <fcntl.h>

#include <atomic>
#include <cmath>
#include <mutex>
#include <numeric>
#include <random>

#include "base/clock.h"
#include "base/error.h"
#include "base/files.h"
#include "base/interruption.h"
#include "base/parallel.h"
#include "base/statistics.h"
#include "devices/kernel_files.h"
#include "storage/buffer.h"
#include "storage/page_cache.h"

namespace stoker::storage {
namespace {

constexpr std::int64_t kShardFrom = 16 << 20;
constexpr std::int64_t kUsualBlock = 1 << 20;
constexpr std::int64_t kUsualRecord = 128 << 10;
/// Shards are dealt out in parts of this size, so that a few of them keep many readers busy.
constexpr std::int64_t kShardPart = 64 << 20;
/// Of a larger data set, so many are drawn.
constexpr std::size_t kMostFilesRead = 200'000;
constexpr std::size_t kMostLatenciesOfReader = 50'000;

std::optional<double> bytes_from_disk() {
  return devices::number_after(read_or_empty("/proc/self/io"), "\nread_bytes:");
}

}  // namespace

struct ReadTest::Pass {
  std::atomic<std::uint64_t> next{0};
  std::mutex mutex;  // Guards the rest.
  double bytes = 0;
  double files = 0;
  double seconds = 0;
  std::size_t failures = 0;
  std::uint64_t first_cut = UINT64_MAX;  // The first piece that was left unfinished.
  std::vector<Duration> latencies;

  [[nodiscard]] Reading reading(int readers, std::optional<double> cached) const {
    const auto at = [&](double fraction) {
      return quantile(latencies, fraction).value_or(Duration{});
    };
    return {readers, bytes / seconds, files / seconds, cached, at(0.5), at(0.95), at(0.99)};
  }
};

Pattern pattern_for(const Listing& listing, std::optional<bool> shuffled,
                    std::optional<std::int64_t> block_bytes) {
  std::int64_t in_shards = 0;
  std::size_t shards = 0;
  for (const Entry& file : listing.files) {
    in_shards += file.bytes >= kShardFrom ? file.bytes : 0;
    shards += file.bytes >= kShardFrom ? 1 : 0;
  }
  // The archive that many small files came from is often still beside them.
  Pattern pattern{.of_shards =
                      2 * in_shards > listing.bytes && listing.files.size() < 100 * shards};
  pattern.shuffled = shuffled.value_or(!pattern.of_shards);
  pattern.block_bytes =
      block_bytes.value_or(pattern.of_shards && pattern.shuffled ? kUsualRecord : kUsualBlock);
  return pattern;
}

ReadTest::ReadTest(const Listing& listing, Pattern pattern)
    : listing_(&listing),
      pattern_(pattern),
      files_(pointers_to(listing.files)),
      piece_bytes_(!pattern.of_shards ? INT64_MAX / 2
                   : pattern.shuffled ? pattern.block_bytes
                                      : std::max(kShardPart, pattern.block_bytes)),
      pieces_before_{0},
      pieces_read_(UINT64_MAX) {
  const double mean = static_cast<double>(listing.bytes) /
                      static_cast<double>(std::max<std::size_t>(files_.size(), 1));
  std::erase_if(files_, [&](const Entry* file) {
    const bool is_archive = !pattern.of_shards && file->bytes >= kShardFrom &&
                            static_cast<double>(file->bytes) > 20 * mean;
    return file->bytes == 0 || is_archive;
  });
  std::ranges::sort(files_, {}, &Entry::path);
  if (pattern.shuffled) std::ranges::shuffle(files_, std::mt19937_64{files_.size()});
  files_.resize(std::min(files_.size(), kMostFilesRead));
  if (std::ranges::none_of(files_, [&](const Entry* file) { return bool{listing.open(*file)}; }))
    throw Error{listing.folder.string() + " has no file with data that can be read",
                "Name the data set's folder, and check its permissions."};
  for (const Entry* file : files_)
    pieces_before_.push_back(pieces_before_.back() +
                             static_cast<std::uint64_t>(1 + ((file->bytes - 1) / piece_bytes_)));
  if (!pattern.of_shards || !pattern.shuffled) return;
  // Steps of the golden ratio visit every record once, and none near the last few.
  stride_ = 1 + static_cast<std::uint64_t>(0.618 * static_cast<double>(pieces_before_.back()));
  while (std::gcd(stride_, pieces_before_.back()) != 1) ++stride_;
}

std::pair<std::size_t, std::int64_t> ReadTest::place_of(std::uint64_t turn) const {
  const auto piece =
      static_cast<std::uint64_t>(__uint128_t{turn} * stride_ % pieces_before_.back());
  const auto file = std::ranges::upper_bound(pieces_before_, piece) - 1;
  return {file - pieces_before_.begin(), static_cast<std::int64_t>(piece - *file) * piece_bytes_};
}

double ReadTest::mean_file_bytes() const {
  double bytes = 0;
  for (const Entry* file : files_) bytes += static_cast<double>(file->bytes);
  return bytes / static_cast<double>(files_.size());
}

std::vector<const Entry*> ReadTest::files_read() const {
  if (pattern_.of_shards) return files_;
  return {files_.begin(), files_.begin() + static_cast<std::ptrdiff_t>(std::min<std::uint64_t>(
                                               pieces_read_, files_.size()))};
}

void ReadTest::read_as_one(Pass& pass, std::uint64_t pieces, std::int64_t deadline_ns) {
  const auto block = static_cast<std::size_t>(pattern_.block_bytes);
  Buffer buffer;
  Pass own;
  std::map<std::size_t, FileDescriptor> open;  // A loader keeps its shards open.
  std::int64_t began_ns = now_ns();
  const auto lap = [&] {
    const std::int64_t ended_ns = now_ns();
    if (own.latencies.size() < kMostLatenciesOfReader)
      own.latencies.emplace_back(ended_ns - began_ns);
    began_ns = ended_ns;
  };
  for (std::uint64_t turn = 0; !Interruption::happened() &&
                               (own.bytes == 0 || began_ns < deadline_ns) &&
                               (turn = pass.next++) < pieces;) {
    const auto [index, from] = place_of(turn);
    const Entry& file = *files_[index];
    if (open.size() >= 8 && !open.contains(index)) open.erase(open.begin());
    if (!open.contains(index)) open[index] = listing_->open(file);
    const std::int64_t end = std::min(file.bytes, from + piece_bytes_);
    char* const room = buffer.room_for(std::min(pattern_.block_bytes, end - from));
    std::int64_t at = from;
    for (ssize_t got = 1;
         at < end && got > 0 && (at == from || !pattern_.of_shards || began_ns < deadline_ns);) {
      got = pread(open[index].get(), room, std::min(block, static_cast<std::size_t>(end - at)), at);
      at += std::max<ssize_t>(got, 0);
      if (pattern_.of_shards) lap();
    }
    own.bytes += static_cast<double>(at - from);
    own.files += static_cast<double>(at - from) / static_cast<double>(file.bytes);
    own.failures += at == from ? 1 : 0;
    if (at > from && at < end) own.first_cut = std::min(own.first_cut, turn);
    if (!pattern_.of_shards) open.clear();
    if (!pattern_.of_shards && at > from) lap();
  }
  const std::scoped_lock lock{pass.mutex};
  pass.bytes += own.bytes;
  pass.files += own.files;
  pass.failures += own.failures;
  pass.first_cut = std::min(pass.first_cut, own.first_cut);
  if (pass.latencies.size() < 10 * kMostLatenciesOfReader)
    pass.latencies.insert(pass.latencies.end(), own.latencies.begin(), own.latencies.end());
}

void ReadTest::read_pieces(Pass& pass, int readers, Duration time, std::uint64_t pieces) {
  pass.next = 0;
  pass.failures = 0;
  const std::int64_t began_ns = now_ns();
  run_on_threads(static_cast<std::size_t>(readers),
                 [&] { read_as_one(pass, pieces, began_ns + time.count()); });
  pass.seconds += seconds_of(Duration{now_ns() - began_ns});
  unreadable_ = std::max(unreadable_, pass.failures);
}

Reading ReadTest::cold(int readers, Duration time) {
  Pass pass;
  std::optional<double> cached;
  double from_disk = 0;
  const std::int64_t deadline_ns = now_ns() + (2 * time.count());
  for (bool first = true; first || (pass.seconds < seconds_of(time) / 2 && now_ns() < deadline_ns &&
                                    !Interruption::happened());
       first = false) {
    drop_files(*listing_, files_read());
    if (first) cached = cached_fraction(*listing_, files_);
    const std::optional<double> before = bytes_from_disk();
    pass.first_cut = UINT64_MAX;
    read_pieces(pass, readers, time - from_seconds(pass.seconds), pieces_before_.back());
    pieces_read_ = std::min(pass.next.load(), pieces_before_.back());
    pieces_whole_ = std::min(pieces_read_, pass.first_cut);
    from_disk += before ? bytes_from_disk().value_or(0) - *before : NAN;
  }
  // Where mincore is not ours to ask, the kernel's count of what came from a disk tells.
  if (!cached && !std::isnan(from_disk) && pass.bytes > 0)
    cached = std::max(0.0, 1 - (from_disk / pass.bytes));
  return pass.reading(readers, cached);
}

Reading ReadTest::warm(int readers, Duration time) {
  const std::uint64_t pieces = std::max<std::uint64_t>(pieces_whole_, 1);
  if (pieces_whole_ == 0) {
    Pass first;
    read_pieces(first, 1, kMaxEventLength, pieces);
  }
  Pass pass;
  const std::optional<double> before = bytes_from_disk();
  while (pass.seconds == 0 || (pass.seconds < seconds_of(time) && !Interruption::happened()))
    read_pieces(pass, readers, time, pieces);
  const std::optional<double> after = bytes_from_disk();
  if (!before || !after || pass.bytes == 0)
    return pass.reading(readers, cached_fraction(*listing_, files_read()));
  return pass.reading(readers, std::max(0.0, 1 - ((*after - *before) / pass.bytes)));
}

}  // namespace stoker::storage
