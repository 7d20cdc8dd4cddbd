#include "storage/stage/cache.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/file.h>

#include <ranges>

#include "base/clock.h"
#include "base/error.h"
#include "base/files.h"
#include "base/interruption.h"
#include "base/quantities.h"
#include "base/text.h"
#include "storage/stage/copier.h"
#include "storage/stage/in_use.h"

namespace stoker::storage {
namespace {

constexpr const char* kJournals = ".stoker-cache";
constexpr std::size_t kFilesAskedForUse = 1000;

struct Staged {
  std::string name;
  Listing listing;  // Only what staging wrote.
  std::int64_t used_ns = 0;
  FileDescriptor claim{};
};

Staged read_staged(const std::filesystem::path& folder, const std::filesystem::path& journal_file) {
  Staged set{folder.filename(), list(folder, false)};
  const Journal journal{journal_file, ""};
  for (std::vector<Entry>* entries :
       {&set.listing.files, &set.listing.links, &set.listing.folders}) {
    std::erase_if(*entries,
                  [&](const Entry& entry) { return !journal.has(entry) && !is_part(entry); });
  }
  struct stat status{};
  stat(journal_file.c_str(), &status);
  set.used_ns = nanoseconds_in(status.st_mtim);
  set.listing.bytes = 0;
  const std::vector<Entry>& files = set.listing.files;
  for (std::size_t i = 0; i < files.size(); ++i) {
    set.listing.bytes += files[i].bytes;
    if (i % (1 + (files.size() / kFilesAskedForUse)) == 0 &&
        fstatat(set.listing.root.get(), files[i].path.c_str(), &status, 0) == 0)
      set.used_ns = std::max(set.used_ns, nanoseconds_in(status.st_atim));
  }
  return set;
}

bool leads_into(const Listing& source, const std::filesystem::path& folder) {
  const std::string inside = std::filesystem::canonical(folder) / "";
  return std::ranges::any_of(source.links, [&](const Entry& link) {
    std::error_code ignored;
    return (std::filesystem::canonical(source.folder / link.path, ignored) / "")
        .native()
        .starts_with(inside);
  });
}

void remove_staged(const Listing& listing) {
  for (const std::vector<Entry>* entries : {&listing.files, &listing.links}) {
    for (const Entry& entry : *entries) unlinkat(listing.root.get(), entry.path.c_str(), 0);
  }
  for (auto folder = listing.folders.rbegin(); folder != listing.folders.rend(); ++folder)
    unlinkat(listing.root.get(), folder->path.c_str(), AT_REMOVEDIR);
  rmdir(listing.folder.c_str());
}

}  // namespace

void wait_for_lock(int fd, const std::function<void()>& waiting) {
  for (bool told = false; flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; told = true) {
    if (!told) waiting();
    if (!Interruption::sleep(std::chrono::milliseconds{100}))
      throw Error{"interrupted", "Run it again."};
  }
}

Cache::Cache(std::filesystem::path folder, const std::function<void()>& waiting)
    : folder_(std::move(folder)) {
  std::error_code error;
  std::filesystem::create_directories(folder_ / kJournals, error);
  lock_ = FileDescriptor{::open((folder_ / kJournals).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  if (error || !lock_)
    throw Error{
        "cannot write in " + folder_.string() + ": " + errno_text(error ? error.value() : errno),
        "Name another cache."};
  wait_for_lock(lock_.get(), waiting);
}

std::filesystem::path Cache::journal_of(const std::string& name) const {
  return folder_ / kJournals / name;
}

std::string Cache::name_for(const std::filesystem::path& source) const {
  const std::string hash = fmt::format("{:016x}", stable_hash(source.native()));
  std::string plain = source.filename().native().substr(0, 200);
  std::string apart = plain + "-" + hash.substr(0, 8);
  if (Journal::source_of(journal_of(apart)) == hash) return apart;
  const std::string holder = Journal::source_of(journal_of(plain));
  std::error_code ignored;
  const bool is_free = holder.empty() && !std::filesystem::exists(std::filesystem::symlink_status(
                                             folder_ / plain, ignored));
  return is_free || holder == hash ? plain : apart;
}

std::vector<std::string> Cache::make_room(const std::string& name, double bytes, double capacity,
                                          const Listing& source) const {
  if (bytes > capacity)
    throw Error{fmt::format("the data set has {}, and the capacity is {}", spell_amount(bytes, "B"),
                            spell_amount(capacity, "B")),
                "Raise --capacity."};
  std::vector<Staged> others;
  double excess = bytes - capacity;
  for (const std::string& other : entries_of(folder_ / kJournals)) {
    std::error_code ignored;
    if (other == name || Journal::source_of(journal_of(other)).empty() ||
        !std::filesystem::is_directory(std::filesystem::symlink_status(folder_ / other, ignored)))
      continue;
    excess += static_cast<double>(
        others.emplace_back(read_staged(folder_ / other, journal_of(other))).listing.bytes);
  }
  std::ranges::sort(others, {}, &Staged::used_ns);
  std::vector<const Staged*> going;
  std::vector<std::string> busy;
  for (Staged& set : others) {
    if (excess <= 0) break;
    set.claim = FileDescriptor{::open(journal_of(set.name).c_str(), O_WRONLY | O_CLOEXEC)};
    if (leads_into(source, set.listing.folder) || flock(set.claim.get(), LOCK_EX | LOCK_NB) != 0 ||
        is_in_use(set.listing)) {
      busy.push_back(set.name);
    } else {
      going.push_back(&set);
      excess -= static_cast<double>(set.listing.bytes);
    }
  }
  if (excess > 0) {
    throw Error{
        fmt::format("the cache lacks {} of room, and the rest is in use or another user's: {}",
                    spell_amount(excess, "B"), fmt::join(busy, ", ")),
        "Raise --capacity, or stage again when those jobs have ended."};
  }
  std::vector<std::string> dropped;
  for (const Staged* set : going) {
    remove_staged(set->listing);
    if (access(set->listing.folder.c_str(), F_OK) != 0) unlink(journal_of(set->name).c_str());
    dropped.push_back(set->name);
  }
  return dropped;
}

}  // namespace stoker::storage
