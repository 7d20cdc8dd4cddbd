#include "storage/stage/journal.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <fstream>

#include "base/clock.h"

namespace stoker::storage {
namespace {

constexpr std::string_view kJournalHeading = "stoker staged 1 ";

/// File systems keep times to 100 ns, to a microsecond, or to a second.
constexpr std::int64_t kFinestTickNs = 1000;

std::uint64_t mark_of(const Entry& entry, std::int64_t tick_ns) {
  if (S_ISDIR(entry.mode)) return stable_hash(entry.path + "/");
  const std::int64_t microseconds = entry.modified_ns / tick_ns * tick_ns / 1000;
  return stable_hash(fmt::format("{} {} {}", entry.bytes, microseconds, entry.path));
}

}  // namespace

std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return hash;
}

bool is_copy_time(std::int64_t copy_ns, std::int64_t original_ns) {
  const std::int64_t tick_ns = copy_ns % kSecondNs == 0 ? kSecondNs : kFinestTickNs;
  return copy_ns / tick_ns == original_ns / tick_ns;
}

Journal::Journal(const std::filesystem::path& file, const std::string& source) {
  std::error_code ignored;
  std::filesystem::create_directories(file.parent_path(), ignored);
  file_ = FileDescriptor{
      ::open(file.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666)};
  std::ifstream lines{file};
  std::string line;
  if (!std::getline(lines, line))
    write_all(fd(), fmt::format("{}{:016x}", kJournalHeading, stable_hash(source)));
  for (std::uint64_t mark = 0; std::getline(lines, line);) {
    if (std::from_chars(line.data(), line.data() + line.size(), mark, 16).ec == std::errc{})
      marks_.push_back(mark);
  }
  std::ranges::sort(marks_);
}

std::string Journal::source_of(const std::filesystem::path& file) {
  std::string line;
  std::getline(std::ifstream{file}, line);
  return line.starts_with(kJournalHeading) ? line.substr(kJournalHeading.size()) : "";
}

void Journal::add(const std::vector<const Entry*>& entries) const {
  std::string text;
  for (const Entry* entry : entries) {
    if (has(*entry)) continue;
    for (const std::int64_t tick_ns : {kFinestTickNs, kSecondNs})
      fmt::format_to(std::back_inserter(text), "\n{:016x}", mark_of(*entry, tick_ns));
  }
  write_all(fd(), text);
}

bool Journal::has(const Entry& entry) const {
  return std::ranges::binary_search(marks_, mark_of(entry, kFinestTickNs));
}

}  // namespace stoker::storage
