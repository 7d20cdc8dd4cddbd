#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/file.h>

#include "monitor/history.h"
#include "monitor/history_format.h"

namespace stoker::monitor {
namespace {

/// While the disk is full, about an hour's worth waits for it.
constexpr std::size_t kMostPending = 20'000;
constexpr double kExpireEverySeconds = 600;

FileDescriptor claim_history(const std::filesystem::path& file) {
  std::error_code ignored;
  std::filesystem::create_directories(file.parent_path(), ignored);
  FileDescriptor lock{::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644)};
  if (!lock) {
    throw Error{fmt::format("cannot write {}: {}", file.string(), errno_text(errno)),
                "Name another place with --history."};
  }
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error{"another stoker serve writes " + file.string(),
                "Stop that one, or name another file with --history."};
  }
  return lock;
}

std::string upsert_sql() {
  std::string sums;
  for (const char* const column : kSummedColumns)
    sums += fmt::format("{0} = {0} + excluded.{0}, ", column);
  return fmt::format(
      "INSERT INTO tallies VALUES (?, ?, (SELECT id FROM gpus WHERE uuid = ?), "
      "coalesce((SELECT id FROM jobs WHERE user = ? AND command = ?), 0), {}, ?) "
      "ON CONFLICT DO UPDATE SET {} peak_memory_bytes = "
      "nullif(max(coalesce(peak_memory_bytes, -1), coalesce(excluded.peak_memory_bytes, -1)), -1)",
      fmt::join(std::string(kSummedColumns.size(), '?'), ", "), sums);
}

}  // namespace

HistoryWriter::HistoryWriter(const std::filesystem::path& file, double keep_seconds)
    : lock_(claim_history(file)),
      database_(open_history(file, true)),
      keep_seconds_(keep_seconds) {}

void HistoryWriter::add(const Snapshot& snapshot, double seconds) {
  if (first_at_ == 0) first_at_ = snapshot.at - seconds;
  last_at_ = snapshot.at;
  const auto at = static_cast<std::int64_t>(snapshot.at) / kRollUps[0].span * kRollUps[0].span;
  for (const WatchedGpu& gpu : snapshot.gpus) {
    const std::string uuid = gpu.id.uuid.empty() ? std::to_string(gpu.id.index) : gpu.id.uuid;
    gpus_[uuid] = {"", gpu.id.index, uuid, gpu.id.name, gpu.figures.memory.total};
    pending_[{at, uuid, "", ""}].add(gpu.sample, gpu.verdict.counted, seconds);
    std::map<Key, std::optional<float>> memory;  // Of all of a job's processes on this GPU.
    for (const Holder& holder : gpu.holders) {
      if (holder.share == 0) continue;
      const Key key{at, uuid, holder.user(), holder.owner ? holder.owner->command : ""};
      usage::Sample own = gpu.sample;
      if (holder.memory_bytes) memory[key] = memory[key].value_or(0) + *holder.memory_bytes;
      own.memory_bytes = memory[key];
      pending_[key].add(own, gpu.verdict.counted, seconds * holder.share);
    }
  }
  while (pending_.size() > kMostPending) pending_.erase(pending_.begin());
}

void HistoryWriter::write_pending() {
  sqlite::Statement add_gpu = database_.prepare(
      "INSERT INTO gpus VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET "
      "position = ?2, model = ?3, memory_bytes = coalesce(?4, memory_bytes), last_seen = ?6");
  for (const auto& [uuid, gpu] : gpus_) {
    add_gpu.run(uuid, std::int64_t{gpu.index.value_or(0)}, gpu.model, gpu.memory_bytes, first_at_,
                last_at_);
  }
  sqlite::Statement add_job = database_.prepare("INSERT OR IGNORE INTO jobs VALUES (NULL, ?, ?)");
  sqlite::Statement add_tally = database_.prepare(upsert_sql());
  for (const auto& [key, tally] : pending_) {
    const auto& [at, uuid, user, command] = key;
    if (!user.empty()) add_job.run(user, command);
    const auto& [working, starved, held_idle, hung, free, unknown] = tally.seconds.values;
    for (const RollUp& roll_up : kRollUps) {
      add_tally.run(roll_up.span, at / roll_up.span * roll_up.span, uuid, user, command, working,
                    starved, held_idle, hung, free, unknown, tally.percent_seconds, tally.joules,
                    tally.powered_seconds, tally.peak_memory_bytes);
    }
  }
}

void HistoryWriter::expire() {
  sqlite::Statement remove =
      database_.prepare("DELETE FROM tallies WHERE span = ?1 AND at < ?2 - ?1");
  for (const RollUp& roll_up : kRollUps)
    remove.run(roll_up.span, last_at_ - std::min(roll_up.kept_seconds, keep_seconds_));
  database_.execute("DELETE FROM jobs WHERE id NOT IN (SELECT job FROM tallies WHERE span = 3600)");
  database_.prepare("UPDATE gpus SET first_seen = max(first_seen, ?)")
      .run(last_at_ - keep_seconds_);
  expire_at_ = last_at_ + kExpireEverySeconds;
}

void HistoryWriter::commit() {
  if (pending_.empty()) return;
  try {
    database_.execute("BEGIN IMMEDIATE");
    write_pending();
    if (last_at_ >= expire_at_) expire();
    database_.execute("COMMIT");
    pending_.clear();
  } catch (const sqlite::Failure&) {
    database_.roll_back();
    throw;
  }
}

}  // namespace stoker::monitor
