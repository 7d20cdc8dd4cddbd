#include "storage/listing.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "base/clock.h"
#include "base/error.h"
#include "base/interruption.h"
#include "base/parallel.h"
#include "base/text.h"

namespace stoker::storage {
namespace {

/// On a network each look at a file is a round trip.
constexpr std::size_t kListingThreads = 8;
constexpr std::size_t kMostEntries = 200'000'000;

using Inode = std::pair<dev_t, ino_t>;

class Walker {
 public:
  Walker(Listing& listing, bool follow) : listing_(&listing), follow_(follow) {}

  void walk(const struct stat& root) {
    std::vector<Pending> level{{"", {{root.st_dev, root.st_ino}}}};
    while (!level.empty()) {
      parallel_for(level.size(), kListingThreads, [&](std::size_t i) { read_folder(level[i]); });
      level = std::exchange(next_, {});
    }
  }

 private:
  struct Pending {
    std::string path;
    std::vector<Inode> ancestors;
  };

  void read_folder(const Pending& folder) {
    const int fd = openat(listing_->root.get(), ("./" + folder.path).c_str(),
                          O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const std::unique_ptr<DIR, int (*)(DIR*)> stream{fd < 0 ? nullptr : fdopendir(fd), closedir};
    if (!stream) return fail(folder.path, errno);
    std::vector<std::pair<ino_t, std::string>> names;
    errno = 0;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): each thread has a stream of its own.
    for (const dirent* item = nullptr; (item = readdir(stream.get())) != nullptr; errno = 0) {
      const char* const name = std::data(item->d_name);
      if (!is_one_of(name, {".", ".."})) names.emplace_back(item->d_ino, name);
    }
    if (errno != 0) fail(folder.path, errno);
    // That is the order in which most file systems keep them.
    std::ranges::sort(names);
    std::vector<std::pair<Entry, Inode>> found;
    found.reserve(names.size());
    for (const auto& [inode, name] : names) {
      if (Interruption::happened()) throw Error{"interrupted", "Run it again."};
      const std::string path = folder.path.empty() ? name : folder.path + "/" + name;
      if (struct stat status{};
          fstatat(fd, name.c_str(), &status, follow_ ? 0 : AT_SYMLINK_NOFOLLOW) == 0) {
        found.emplace_back(Entry::of(path, status), Inode{status.st_dev, status.st_ino});
      } else {
        fail(path, errno);
      }
    }
    const std::scoped_lock lock{mutex_};
    for (auto& [entry, inode] : found) add(std::move(entry), inode, folder);
  }

  void add(Entry entry, Inode inode, const Pending& parent) {
    if (listing_->files.size() + listing_->folders.size() > kMostEntries)
      throw Error{listing_->folder.string() + " has over 200 million files", "Name a part of it."};
    if (S_ISREG(entry.mode)) {
      listing_->bytes += entry.bytes;
      listing_->files.push_back(std::move(entry));
    } else if (S_ISLNK(entry.mode)) {
      listing_->links.push_back(std::move(entry));
    } else if (!S_ISDIR(entry.mode)) {
      ++listing_->special;
    } else if (std::ranges::count(parent.ancestors, inode) == 0 &&
               ++visits_[inode] <= kMostVisits) {
      next_.push_back({entry.path, parent.ancestors});
      next_.back().ancestors.push_back(inode);
      listing_->folders.push_back(std::move(entry));
    }
  }

  void fail(const std::string& path, int code) {
    const std::scoped_lock lock{mutex_};
    listing_->problems.push_back({path, errno_text(code)});
  }

  /// Links that lead to each other's folders would multiply without end.
  static constexpr int kMostVisits = 16;

  Listing* listing_;
  bool follow_;
  std::mutex mutex_;  // Guards the listing and the next two.
  std::vector<Pending> next_;
  std::map<Inode, int> visits_;
};

}  // namespace

Entry Entry::of(std::string path, const struct stat& status) {
  return {std::move(path), status.st_size, nanoseconds_in(status.st_mtim), status.st_mode};
}

FileDescriptor Listing::open(const Entry& file) const {
  constexpr int kFlags = O_RDONLY | O_CLOEXEC | O_NONBLOCK;
  FileDescriptor opened{openat(root.get(), file.path.c_str(), kFlags | O_NOATIME)};
  if (opened || errno != EPERM) return opened;
  return FileDescriptor{openat(root.get(), file.path.c_str(), kFlags)};
}

Listing list(const std::filesystem::path& root, bool follow) {
  struct stat status{};
  const bool exists = stat(root.c_str(), &status) == 0;
  const bool is_file = exists && S_ISREG(status.st_mode);
  Listing listing{.folder = is_file ? std::filesystem::absolute(root).parent_path() : root};
  listing.root = FileDescriptor{::open(listing.folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  if (!listing.root)
    throw Error{"cannot read " + root.string() + ": " + errno_text(errno),
                "Name a folder of data, or one file."};
  if (is_file) {
    listing.files.push_back(Entry::of(root.filename(), status));
    listing.bytes = status.st_size;
  } else {
    Walker{listing, follow}.walk(status);
  }
  return listing;
}

bool lies_in(const std::filesystem::path& inner, const std::filesystem::path& outer) {
  std::error_code ignored;
  const auto resolved = [&](const std::filesystem::path& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path), ignored) / "";
  };
  if (resolved(inner).native().starts_with(resolved(outer).native())) return true;
  // One folder may be mounted in two places.
  for (std::filesystem::path above = resolved(inner).parent_path(); above.has_relative_path();
       above = above.parent_path()) {
    if (std::filesystem::equivalent(above, outer, ignored)) return true;
  }
  return false;
}

}  // namespace stoker::storage
