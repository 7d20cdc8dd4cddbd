#include "inject/recorder/writer.h"

#include <chrono>
#include <limits>

#include "base/error.h"
#include "base/quiet_thread.h"
#include "inject/recorder/warning.h"
#include "wire/appender.h"

namespace stoker::recorder {
namespace {

using namespace std::chrono_literals;

// With what `PhaseFilter` holds back, the most that `kill -9` can cost.
constexpr std::int64_t kFlushPeriodNs = kSecondNs * 2 / 5;
// The queues are emptied this often, unless they fill fast.
constexpr auto kDrainPeriod = 220ms;
// How long the job's exit may wait for the disk.
constexpr auto kCloseTimeout = 3s;
// 6 MB together.
constexpr std::size_t kQueuedPhases = std::size_t{1} << 16U;
constexpr std::size_t kQueuedRanges = std::size_t{1} << 16U;
// These fill only while the disk does not answer.
constexpr std::size_t kMostRecords = std::size_t{1} << 17U;
constexpr std::size_t kMostChunkBytes = std::size_t{32} << 20U;

}  // namespace

Writer::Writer(std::string folder, bool everything)
    : folder_(std::move(folder)),
      everything_(everything),
      phases_(kQueuedPhases),
      ranges_(kQueuedRanges),
      thread_(start_quiet_thread("stoker-writer", [this] { run(); })) {}

Writer::~Writer() {
  close();
  if (thread_.joinable()) thread_.join();
}

void Writer::add(wire::Record record) {
  const std::scoped_lock lock{mutex_};
  if (const auto* edge = std::get_if<wire::WindowEdge>(&record)) {
    traced_ = edge->occasion == wire::Occasion::kNone
                  ? Traced{traced_.begin_ns, edge->at_ns}
                  : Traced{edge->at_ns, std::numeric_limits<std::int64_t>::max()};
  }
  if (stopped_) return;
  if (records_.size() < kMostRecords) return records_.push_back(std::move(record));
  ++dropped_;
}

bool Writer::add_chunks(std::string_view chunks) {
  const std::scoped_lock lock{mutex_};
  if (stopped_ || chunks_.size() > kMostChunkBytes) return false;
  chunks_ += chunks;
  return true;
}

void Writer::close() {
  std::unique_lock lock{mutex_};
  if (std::exchange(closing_, true)) return;
  changed_.notify_all();
  if (!changed_.wait_for(lock, kCloseTimeout, [this] { return stopped_; })) return;
  lock.unlock();
  thread_.join();
}

void Writer::drain(PhaseFilter& filter, wire::ChunkEncoder& encoder, Traced traced) {
  for (std::size_t i = 0; i < kQueuedPhases; ++i) {
    const std::optional<wire::Phase> phase = phases_.pop();
    if (!phase) break;
    filter.add(*phase, traced);
  }
  for (std::size_t i = 0; i < kQueuedRanges; ++i) {
    const std::optional<wire::Range> range = ranges_.pop();
    if (!range) break;
    const std::int64_t end_ns = range->begin_ns + range->duration_ns;
    if (everything_ || ranges_anywhere_.take(1, end_ns) ||
        (traced.overlaps(range->begin_ns, end_ns) && ranges_in_windows_.take(1, end_ns))) {
      encoder.add(*range);
    } else {
      ++ranges_left_out_;
    }
  }
}

void Writer::run() {
  wire::Appender file{folder_, wire::kEventFileExtension};
  wire::ChunkEncoder events;
  PhaseFilter filter{
      events, everything_ ? std::numeric_limits<std::uint64_t>::max() : PhaseFilter::kWholePhases};
  std::uint64_t reported_ranges = 0;
  int error = file.append({});
  std::int64_t flushed_ns = now_ns();
  for (bool last = false; !last && error == 0;) {
    std::unique_lock lock{mutex_};
    changed_.wait_for(lock, kDrainPeriod, [this] { return closing_ || called_.exchange(false); });
    last = closing_;
    const Traced traced = traced_;
    lock.unlock();
    drain(filter, events, traced);
    if (now_ns() - flushed_ns < kFlushPeriodNs && !last) continue;
    flushed_ns = now_ns();
    filter.flush(flushed_ns, traced, last);

    // Taken after the events and written before them, so that names precede their use.
    lock.lock();
    const std::vector<wire::Record> records = std::exchange(records_, {});
    const std::string chunks = std::exchange(chunks_, {});
    lock.unlock();
    wire::ChunkEncoder definitions;
    for (const wire::Record& record : records) definitions.add(record);
    if (const std::uint64_t count = dropped_.exchange(0)) events.add(wire::Dropped{count});
    if (const std::uint64_t count = ranges_left_out_; count > (last ? 0 : 2 * reported_ranges)) {
      events.add(wire::Attribute{.key = "ranges_left_out", .value = std::to_string(count)});
      reported_ranges = count;
    }
    if (last) events.add(wire::End{});
    error = file.append(definitions.take_chunks() + chunks + events.take_chunks());
  }
  if (error != 0) warn_of_failure(folder_, "cannot write to " + folder_ + ": " + errno_text(error));

  const std::scoped_lock lock{mutex_};
  stopped_ = true;
  changed_.notify_all();
}

}  // namespace stoker::recorder
