// The C library's functions that take a path.

#include <dirent.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>

#include "sandbox/interpose.h"
#include "sandbox/layer.h"
#include "sandbox/raw_renames.h"

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier): the C library's names.
namespace stoker::sandbox {
namespace {

using Text = const char*;

Mapped to_read(Text path, int folder = AT_FDCWD, int flags = 0) {
  return {folder, path, Use::kRead, (flags & AT_SYMLINK_NOFOLLOW) == 0};
}

Mapped to_change(Text path, int folder = AT_FDCWD, int flags = 0) {
  return {folder, path, Use::kChange, (flags & AT_SYMLINK_NOFOLLOW) == 0};
}

Mapped entry(Text path, int folder = AT_FDCWD) { return {folder, path, Use::kEntry, false}; }
Mapped to_move(Text path, int folder = AT_FDCWD) { return {folder, path, Use::kMove, false}; }

Mapped to_open(Text path, int flags, int folder = AT_FDCWD) {
  const bool only_new = (flags & O_CREAT) != 0 && (flags & O_EXCL) != 0;
  const bool writes = (flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)) != 0;
  Use use = (flags & O_TRUNC) != 0 ? Use::kReplace : Use::kChange;
  if (only_new) use = Use::kEntry;
  if (!writes || (flags & O_TMPFILE) == O_TMPFILE) use = Use::kRead;
  return {folder, path, use, !only_new && (flags & O_NOFOLLOW) == 0};
}

Mapped to_stream(Text path, std::string_view mode) {
  if (mode.starts_with('w'))
    return to_open(path, mode.find('x') == std::string_view::npos ? O_TRUNC : O_CREAT | O_EXCL);
  const bool writes = mode.starts_with('a') || mode.find('+') != std::string_view::npos;
  return to_open(path, writes ? O_RDWR : O_RDONLY);
}

/// Has `make` fill in a pattern in the layer, and gives the job the name that it chose.
auto make_temporary(char* pattern, const auto& make) {
  Path actual{static_cast<Text>(entry(pattern))};
  const auto result = make(actual.data());
  const std::string_view own = pattern;
  const std::size_t name = std::min(own.size() - (own.rfind('/') + 1), actual.view().size());
  std::memcpy(pattern + own.size() - name, actual.c_str() + actual.view().size() - name, name);
  return result;
}

/// A stand-in would be listed as a link, so whoever asks has to look.
dirent64* without_link_type(dirent64* found) {
  if (found != nullptr && found->d_type == DT_LNK) found->d_type = DT_UNKNOWN;
  return found;
}

char* rewrite_as_seen(char* path) {
  if (path == nullptr) return path;
  const std::string_view seen = as_seen(path);
  std::memmove(path, seen.data(), seen.size());
  path[seen.size()] = '\0';
  return path;
}

/// A socket's path is short, so one in the layer goes through a descriptor of its folder.
int at_socket(const sockaddr* address, socklen_t size, Use use, const auto& call) {
  if (address == nullptr || address->sa_family != AF_UNIX || size > sizeof(sockaddr_un))
    return call(address, size);
  sockaddr_un own{};
  std::memcpy(&own, address, size);
  const Path named{{own.sun_path, strnlen(own.sun_path, sizeof own.sun_path)}};
  Path actual{static_cast<Text>(Mapped{AT_FDCWD, named.c_str(), use})};
  if (as_seen(actual.view()) == actual.view()) return call(address, size);
  const std::size_t slash = actual.view().rfind('/');
  actual.data()[slash] = '\0';
  const int folder = open(actual.c_str(), O_PATH | O_CLOEXEC);
  if (std::snprintf(own.sun_path, sizeof own.sun_path, "/proc/%d/fd/%d/%s", getpid(), folder,
                    actual.c_str() + slash + 1) < 0)
    return -1;
  const int result = call(reinterpret_cast<const sockaddr*>(&own), socklen_t{sizeof own});
  // Others are told the address that was bound, so its descriptor stays open.
  if (use == Use::kRead) close(folder);
  return result;
}

}  // namespace

#define STOKER_READ_MODE                                                                 \
  va_list more;                                                                          \
  va_start(more, flags);                                                                 \
  const mode_t mode = (flags & (O_CREAT | __O_TMPFILE)) != 0 ? va_arg(more, mode_t) : 0; \
  va_end(more)

// clang-format off
STOKER_INTERPOSE_64(int, open, (Text p, int flags, ...), STOKER_READ_MODE; return next(to_open(p, flags), flags, mode))
STOKER_INTERPOSE_64(int, openat, (int d, Text p, int flags, ...), STOKER_READ_MODE; return next(d, to_open(p, flags, d), flags, mode))
STOKER_INTERPOSE(int, __open_2, (Text p, int f), return next(to_open(p, f), f))
STOKER_INTERPOSE(int, __open64_2, (Text p, int f), return next(to_open(p, f), f))
STOKER_INTERPOSE(int, __openat_2, (int d, Text p, int f), return next(d, to_open(p, f, d), f))
STOKER_INTERPOSE(int, __openat64_2, (int d, Text p, int f), return next(d, to_open(p, f, d), f))
STOKER_INTERPOSE_64(int, creat, (Text p, mode_t m), return next(to_open(p, O_TRUNC), m))
STOKER_INTERPOSE_64(FILE*, fopen, (Text p, Text m), return next(to_stream(p, m), m))
STOKER_INTERPOSE_64(FILE*, freopen, (Text p, Text m, FILE* s), return next(to_stream(p, m), m, s))

STOKER_INTERPOSE_64(int, stat, (Text p, void* s), return next(to_read(p), s))
STOKER_INTERPOSE_64(int, lstat, (Text p, void* s), return next(to_read(p, AT_FDCWD, AT_SYMLINK_NOFOLLOW), s))
STOKER_INTERPOSE_64(int, fstatat, (int d, Text p, void* s, int f), return next(d, to_read(p, d, f), s, f))
STOKER_INTERPOSE_64(int, __xstat, (int v, Text p, void* s), return next(v, to_read(p), s))
STOKER_INTERPOSE_64(int, __lxstat, (int v, Text p, void* s), return next(v, to_read(p, AT_FDCWD, AT_SYMLINK_NOFOLLOW), s))
STOKER_INTERPOSE_64(int, __fxstatat, (int v, int d, Text p, void* s, int f), return next(v, d, to_read(p, d, f), s, f))
STOKER_INTERPOSE(int, statx, (int d, Text p, int f, unsigned m, void* s), return next(d, to_read(p, d, f), f, m, s))
STOKER_INTERPOSE_64(int, statfs, (Text p, void* s), return next(to_read(p), s))
STOKER_INTERPOSE_64(int, statvfs, (Text p, void* s), return next(to_read(p), s))
STOKER_INTERPOSE(int, access, (Text p, int m), return next(to_read(p), m))
STOKER_INTERPOSE(int, euidaccess, (Text p, int m), return next(to_read(p), m))
STOKER_INTERPOSE(int, eaccess, (Text p, int m), return next(to_read(p), m))
STOKER_INTERPOSE(int, faccessat, (int d, Text p, int m, int f), return next(d, to_read(p, d, f), m, f))
STOKER_INTERPOSE(ssize_t, readlink, (Text p, char* b, size_t n), return next(to_read(p, AT_FDCWD, AT_SYMLINK_NOFOLLOW), b, n))
STOKER_INTERPOSE(ssize_t, readlinkat, (int d, Text p, char* b, size_t n), return next(d, to_read(p, d, AT_SYMLINK_NOFOLLOW), b, n))
STOKER_INTERPOSE(char*, realpath, (Text p, char* b), return rewrite_as_seen(next(to_read(p), b)))
STOKER_INTERPOSE(ssize_t, listxattr, (Text p, char* b, size_t n), return next(to_read(p), b, n))
STOKER_INTERPOSE(ssize_t, llistxattr, (Text p, char* b, size_t n), return next(to_read(p, AT_FDCWD, AT_SYMLINK_NOFOLLOW), b, n))
STOKER_INTERPOSE(ssize_t, getxattr, (Text p, Text k, void* b, size_t n), return next(to_read(p), k, b, n))
STOKER_INTERPOSE(ssize_t, lgetxattr, (Text p, Text k, void* b, size_t n), return next(to_read(p, AT_FDCWD, AT_SYMLINK_NOFOLLOW), k, b, n))

STOKER_INTERPOSE(void*, opendir, (Text p), return next(to_read(p)))
STOKER_INTERPOSE_64(dirent64*, readdir, (void* folder), return without_link_type(next(folder)))
STOKER_INTERPOSE_64(int, scandir, (Text p, void* l, void* f, void* o), return next(to_read(p), l, f, o))
STOKER_INTERPOSE(int, chdir, (Text p), return next(to_read(p)))
STOKER_INTERPOSE(char*, getcwd, (char* b, size_t n), return rewrite_as_seen(next(b, n)))

STOKER_INTERPOSE(int, mkdir, (Text p, mode_t m), return next(entry(p), m))
STOKER_INTERPOSE(int, mkdirat, (int d, Text p, mode_t m), return next(d, entry(p, d), m))
STOKER_INTERPOSE(int, mkfifo, (Text p, mode_t m), return next(entry(p), m))
STOKER_INTERPOSE(int, rmdir, (Text p), return next(entry(p)))
STOKER_INTERPOSE(int, unlink, (Text p), return next(entry(p)))
STOKER_INTERPOSE(int, unlinkat, (int d, Text p, int f), return next(d, entry(p, d), f))
STOKER_INTERPOSE(int, remove, (Text p), return next(entry(p)))
STOKER_INTERPOSE(int, rename, (Text a, Text b), return rename_unfiltered(AT_FDCWD, to_move(a), AT_FDCWD, entry(b), 0))
STOKER_INTERPOSE(int, renameat, (int c, Text a, int d, Text b), return rename_unfiltered(c, to_move(a, c), d, entry(b, d), 0))
STOKER_INTERPOSE(int, renameat2, (int c, Text a, int d, Text b, unsigned f), return rename_unfiltered(c, to_move(a, c), d, entry(b, d), f))
STOKER_INTERPOSE(int, symlink, (Text t, Text p), return next(t, entry(p)))
STOKER_INTERPOSE(int, symlinkat, (Text t, int d, Text p), return next(t, d, entry(p, d)))
// A second name for the real file would let it be written.
STOKER_INTERPOSE(int, link, (Text a, Text b), return next(to_change(a), entry(b)))
STOKER_INTERPOSE(int, linkat, (int c, Text a, int d, Text b, int f), return next(c, to_change(a, c), d, entry(b, d), f))

STOKER_INTERPOSE_64(int, truncate, (Text p, off_t n), return next(to_change(p), n))
STOKER_INTERPOSE(int, chmod, (Text p, mode_t m), return next(to_change(p), m))
STOKER_INTERPOSE(int, fchmodat, (int d, Text p, mode_t m, int f), return next(d, to_change(p, d, f), m, f))
STOKER_INTERPOSE(int, chown, (Text p, uid_t u, gid_t g), return next(to_change(p), u, g))
STOKER_INTERPOSE(int, lchown, (Text p, uid_t u, gid_t g), return next(to_change(p, AT_FDCWD, AT_SYMLINK_NOFOLLOW), u, g))
STOKER_INTERPOSE(int, fchownat, (int d, Text p, uid_t u, gid_t g, int f), return next(d, to_change(p, d, f), u, g, f))
STOKER_INTERPOSE(int, utime, (Text p, const void* t), return next(to_change(p), t))
STOKER_INTERPOSE(int, utimes, (Text p, const void* t), return next(to_change(p), t))
STOKER_INTERPOSE(int, utimensat, (int d, Text p, const void* t, int f), return next(d, to_change(p, d, f), t, f))
STOKER_INTERPOSE(int, setxattr, (Text p, Text k, const void* v, size_t n, int f), return next(to_change(p), k, v, n, f))
STOKER_INTERPOSE(int, lsetxattr, (Text p, Text k, const void* v, size_t n, int f), return next(to_change(p, AT_FDCWD, AT_SYMLINK_NOFOLLOW), k, v, n, f))
STOKER_INTERPOSE(int, removexattr, (Text p, Text k), return next(to_change(p), k))

STOKER_INTERPOSE_64(int, mkstemp, (char* p), return make_temporary(p, next))
STOKER_INTERPOSE_64(int, mkostemp, (char* p, int f), return make_temporary(p, [&](char* own) { return next(own, f); }))
STOKER_INTERPOSE_64(int, mkstemps, (char* p, int n), return make_temporary(p, [&](char* own) { return next(own, n); }))
STOKER_INTERPOSE_64(int, mkostemps, (char* p, int n, int f), return make_temporary(p, [&](char* own) { return next(own, n, f); }))
STOKER_INTERPOSE(char*, mkdtemp, (char* p), return make_temporary(p, next) == nullptr ? nullptr : p)

STOKER_INTERPOSE(int, bind, (int s, const sockaddr* a, socklen_t n), return at_socket(a, n, Use::kEntry, [&](auto... to) { return next(s, to...); }))
STOKER_INTERPOSE(int, connect, (int s, const sockaddr* a, socklen_t n), return at_socket(a, n, Use::kRead, [&](auto... to) { return next(s, to...); }))
// clang-format on

}  // namespace stoker::sandbox
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier)
