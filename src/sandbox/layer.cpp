#include "sandbox/layer.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdlib>

#include "sandbox/raw_renames.h"

// Only system calls are made here, since the C library's names are our own functions.

namespace stoker::sandbox {
namespace {

// Begins a stand-in's target. The kernel reads it as "/", and nobody writes it.
constexpr std::string_view kStandIn = "/.//./";
constexpr int kMostLinks = 40;
constexpr unsigned kExchange = 2;
// Can be neither made nor opened, so a change that cannot be layered fails.
constexpr const char* kNowhere = "/dev/null/stoker";

std::string_view up_to(std::string_view text, char mark) { return text.substr(0, text.find(mark)); }

std::string_view from(std::string_view text, std::size_t at) {
  text.remove_prefix(std::min(at, text.size()));
  return text;
}

std::string_view layer() { return up_to(layer_setting(), ':'); }

bool is_within(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

bool is_shared(std::string_view path) {
  if (is_within(path, "/proc") || is_within(path, "/sys")) return true;
  if (path.starts_with("/dev/") && !is_within(path, "/dev/shm")) return true;
  for (std::string_view rest = layer_setting(); !rest.empty();) {
    const std::string_view folder = up_to(rest, ':');
    if (is_within(path, folder)) return true;
    rest = from(rest, folder.size() + 1);
  }
  return false;
}

Path& append_number(Path& path, long number) {
  std::array<char, 24> digits{};
  return path.append({digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr});
}

int open_raw(const char* path, int flags, mode_t mode = 0) {
  return static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, mode));
}

bool status_of(const char* path, struct stat& status) {
  return syscall(SYS_newfstatat, AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

bool read_stand_in(const char* path, Path& real) {
  if (!real.read_link(path) || !real.view().starts_with(kStandIn)) return false;
  const std::string_view target = from(real.view(), kStandIn.size() - 1);
  std::memmove(real.data(), target.data(), target.size());
  real.cut(target.size());
  return true;
}

/// Calls `take(name)` for each entry.
// NOLINTNEXTLINE(misc-no-recursion): by way of take_over_folders.
void list(const char* folder, const auto& take) {
  const int fd = open_raw(folder, O_RDONLY | O_DIRECTORY);
  alignas(dirent64) std::array<char, 2048> block;
  for (long size = 0; (size = syscall(SYS_getdents64, fd, block.data(), block.size())) > 0;) {
    for (long at = 0; at < size;) {
      const auto* const entry = reinterpret_cast<const dirent64*>(&block[at]);
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..") take(name);
      at += entry->d_reclen;
    }
  }
  close(fd);
}

/// One process at a time changes the layer. Readers need not wait, since each change is one rename.
class Changes {
 public:
  Changes() : lock_(open_raw(Path{layer()}.append("/lock").c_str(), O_RDWR | O_CREAT, 0600)) {
    constexpr int kExclusive = 2;
    while (syscall(SYS_flock, lock_, kExclusive) != 0 && errno == EINTR) {
    }
  }
  Changes(const Changes&) = delete;
  Changes& operator=(const Changes&) = delete;
  Changes(Changes&&) = delete;
  Changes& operator=(Changes&&) = delete;
  // A child that another thread forked meanwhile would keep the lock.
  ~Changes() {
    constexpr int kUnlock = 8;
    syscall(SYS_flock, lock_, kUnlock);
    close(lock_);
  }

  /// If `path` is a stand-in, puts a thing of the layer's own in its place. False if that fails.
  bool take_over(const char* path, bool with_content) {
    struct stat status{};
    if (!read_stand_in(path, real_) || !status_of(real_.c_str(), status)) return true;
    append_number(fresh_.assign(layer()).append("/new-"), syscall(SYS_gettid));
    if (S_ISDIR(status.st_mode)) return mirror_folder(status) && put_in_place(path);
    if (S_ISREG(status.st_mode)) return copy_file(status, with_content) && put_in_place(path);
    if (!S_ISLNK(status.st_mode)) return true;
    Path target;
    return target.read_link(real_.c_str()) &&
           syscall(SYS_symlinkat, target.c_str(), AT_FDCWD, fresh_.c_str()) == 0 &&
           put_in_place(path);
  }

  /// So that no folder below it is still known by its real path.
  // NOLINTNEXTLINE(misc-no-recursion): as deep as the user's folders.
  void take_over_folders(Path& path) {
    struct stat status{};
    const char* const own = read_stand_in(path.c_str(), real_) ? real_.c_str() : path.c_str();
    if (!status_of(own, status) || !S_ISDIR(status.st_mode) || !take_over(path.c_str(), false))
      return;
    const std::size_t size = path.view().size();
    // NOLINTNEXTLINE(misc-no-recursion)
    list(path.c_str(), [&](std::string_view name) {
      take_over_folders(path.append("/").append(name));
      path.cut(size);
    });
  }

 private:
  bool mirror_folder(const struct stat& status) {
    if (syscall(SYS_mkdirat, AT_FDCWD, fresh_.c_str(), status.st_mode | S_IRWXU) != 0) return false;
    // The job's umask is not for these.
    syscall(SYS_fchmodat, AT_FDCWD, fresh_.c_str(), status.st_mode | S_IRWXU);
    const int folder = open_raw(fresh_.c_str(), O_RDONLY | O_DIRECTORY);
    Path target{kStandIn};
    target.append(from(real_.view(), 1));
    if (!target.view().ends_with('/')) target.append("/");
    const std::size_t size = target.view().size();
    bool whole = true;
    list(real_.c_str(), [&](std::string_view name) {
      const char* const link = target.cut(size).append(name).c_str();
      whole = whole && syscall(SYS_symlinkat, link, folder, link + size) == 0;
    });
    close(folder);
    return whole;
  }

  bool copy_file(const struct stat& status, bool with_content) {
    const int out = open_raw(fresh_.c_str(), O_WRONLY | O_CREAT | O_TRUNC, status.st_mode & 07777);
    ssize_t sent = syscall(SYS_fchmod, out, status.st_mode & 07777);
    if (with_content && out >= 0) {
      const int in = open_raw(real_.c_str(), O_RDONLY);
      while ((sent = sendfile(out, in, nullptr, 1 << 30)) > 0) {
      }
      close(in);
      const std::array times{status.st_atim, status.st_mtim};
      syscall(SYS_utimensat, out, nullptr, times.data(), 0);
    }
    close(out);
    return sent == 0;
  }

  bool put_in_place(const char* path) {
    const char* const fresh = fresh_.c_str();
    if (rename_unfiltered(AT_FDCWD, fresh, AT_FDCWD, path, kExchange) == 0)
      return syscall(SYS_unlinkat, AT_FDCWD, fresh, 0) == 0;
    // NFS cannot exchange.
    syscall(SYS_unlinkat, AT_FDCWD, path, 0);
    return rename_unfiltered(AT_FDCWD, fresh, AT_FDCWD, path, 0) == 0;
  }

  int lock_;
  Path real_;
  Path fresh_;
};

enum class Place : std::uint8_t { kLayered, kShared, kMissing };

/// Goes along a path one name at a time, through stand-ins and the job's symbolic links alike.
class Walk {
 public:
  Walk(Path& seen, Path& actual) : seen_(&seen), actual_(&actual) {}

  Place along(int folder, std::string_view path, bool follow) {
    if (!path.starts_with('/')) {
      link_.assign("/proc/thread-self/");
      if (folder == AT_FDCWD) link_.append("cwd");
      if (folder != AT_FDCWD) append_number(link_.append("fd/"), folder);
      if (!actual_->read_link(link_.c_str())) return Place::kMissing;
      left_.append(as_seen(actual_->view())).append("/");
    }
    left_.append(path);
    restart();
    while (at_ < left_.view().size()) {
      const std::string_view name = up_to(from(left_.view(), at_), '/');
      at_ += name.size() + 1;
      if (name.empty() || name == ".") continue;
      if (const Place place = enter(name, follow); place != Place::kLayered) return place;
    }
    // Files directly in it are how processes share memory.
    const bool is_memory = seen_->view().starts_with("/dev/shm/") && seen_->view().rfind('/') == 8;
    if (is_memory) actual_->assign(seen_->view());
    return is_memory ? Place::kShared : Place::kLayered;
  }

 private:
  [[nodiscard]] std::string_view rest() const { return from(left_.view(), at_); }

  void restart() {
    at_ = 0;
    seen_->cut(0);
    actual_->assign(layer()).append("/root");
    if (read_stand_in(actual_->c_str(), link_)) actual_->cut(0);
  }

  /// Begins again with `link_` and then what was left.
  Place go_on_from_link() {
    if (++links_ > kMostLinks) {
      actual_->cut(0);
      return Place::kMissing;
    }
    if (!rest().empty()) link_.append("/").append(rest());
    left_.assign(link_.view());
    restart();
    return Place::kLayered;
  }

  Place enter(std::string_view name, bool follow) {
    const std::size_t parent = seen_->view().size();
    if (name == "..") {
      if (struct stat status{}; !status_of(actual_->append("/").c_str(), status))
        return Place::kMissing;
      link_.assign(seen_->view()).cut(parent == 0 ? 0 : seen_->view().rfind('/')).append("/");
      --links_;
      return go_on_from_link();
    }
    seen_->append("/").append(name);
    if (is_shared(seen_->view())) {
      if (!rest().empty()) seen_->append("/").append(rest());
      actual_->assign(seen_->view());
      return Place::kShared;
    }
    actual_->append("/").append(name);
    if (read_stand_in(actual_->c_str(), link_)) {
      actual_->assign(link_.view());
      link_.read_link(actual_->c_str());
    }
    const bool is_last = rest().find_first_not_of('/') == std::string_view::npos;
    if (link_.view().empty()) {
      if (errno == EINVAL || (errno == ENOENT && is_last)) return Place::kLayered;
      if (!is_last) actual_->append("/").append(rest());
      return Place::kMissing;
    }
    if (is_last && !follow) return Place::kLayered;
    if (!link_.view().starts_with('/')) {
      actual_->assign(seen_->view()).cut(parent).append("/").append(link_.view());
      link_.assign(actual_->view());
    }
    return go_on_from_link();
  }

  Path* seen_;
  Path* actual_;
  Path left_;
  Path link_;
  std::size_t at_ = 0;
  int links_ = 0;
};

/// Makes `actual` the place in the layer at which `seen` can be used so.
bool prepare(std::string_view seen, Path& actual, Use use) {
  struct stat status{};
  const bool exists = status_of(actual.c_str(), status);
  const bool is_folder = exists && S_ISDIR(status.st_mode);
  const bool is_special =
      exists && !is_folder && !S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode);
  if (is_special && (use == Use::kChange || use == Use::kReplace)) return true;
  if (use != Use::kMove && is_within(actual.view(), layer())) return true;

  Changes changes;
  actual.assign(layer()).append("/root");
  for (std::string_view rest = from(seen, 1); !rest.empty();) {
    if (!changes.take_over(actual.c_str(), false)) return false;
    const std::string_view name = up_to(rest, '/');
    actual.append("/").append(name);
    rest = from(rest, name.size() + 1);
  }
  if (use == Use::kMove) changes.take_over_folders(actual);
  if (!is_folder && (use == Use::kEntry || use == Use::kMove)) return true;
  return changes.take_over(actual.c_str(), use == Use::kChange);
}

}  // namespace

bool Path::read_link(const char* link) {
  const long size = syscall(SYS_readlinkat, AT_FDCWD, link, text_.data(), text_.size() - 1);
  cut(size < 0 ? 0 : static_cast<std::size_t>(size));
  return size > 0;
}

std::string_view layer_setting() {
  // A copy, since a job may clear its environment or write its title over it.
  static const Path setting{[] {
    const char* const value = std::getenv(kLayerVariable);  // NOLINT(concurrency-mt-unsafe)
    return value == nullptr ? "" : value;
  }()};
  return setting.view();
}

std::string_view as_seen(std::string_view actual) {
  const std::string_view inside = from(actual, layer().size());
  if (layer().empty() || !actual.starts_with(layer()) || !is_within(inside, "/root")) return actual;
  return inside == "/root" ? "/" : from(inside, std::strlen("/root"));
}

Mapped::Mapped(int folder, const char* path, Use use, bool follow) : result_(path) {
  if (path == nullptr || *path == '\0' || layer().empty()) return;
  const int earlier = errno;
  const Place place = Walk{seen_, actual_}.along(folder, path, follow);
  if (actual_.view().empty()) actual_.assign(place == Place::kMissing ? kNowhere : "/");
  result_ = actual_.c_str();
  if (use != Use::kRead && place == Place::kLayered && !prepare(seen_.view(), actual_, use))
    result_ = kNowhere;
  // What is missing in the layer must not be found to be there after all.
  if (use != Use::kRead && place == Place::kMissing)
    actual_.assign(layer()).append("/missing/folder");
  errno = earlier;
}

}  // namespace stoker::sandbox
