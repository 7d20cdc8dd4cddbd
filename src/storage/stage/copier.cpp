#include "storage/stage/copier.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/uio.h>

#include <array>
#include <cstdio>

#include "base/clock.h"
#include "storage/page_cache.h"

namespace stoker::storage {
namespace {

constexpr std::string_view kPartPrefix = ".stoker-part-";
constexpr int kAttempts = 3;
constexpr std::int64_t kMostUnflushed = 256 << 20;
constexpr std::int64_t kSourceDroppedTogether = 8 << 20;

/// Less than `bytes` only at the end, or on an error.
std::int64_t read_at(int fd, char* buffer, std::int64_t bytes, std::int64_t from) {
  std::int64_t got = 0;
  errno = 0;
  for (ssize_t more = 1; got < bytes && more > 0; got += std::max<ssize_t>(more, 0))
    more = pread(fd, buffer + got, static_cast<std::size_t>(bytes - got), from + got);
  return got;
}

/// Then a job may be using it, and it stays.
bool was_cached(int fd, std::int64_t bytes) {
  if (const std::optional<std::int64_t> cached = cached_bytes(fd, bytes))
    return *cached > bytes / 10;
  char byte = 0;
  const iovec one{&byte, 1};
  return preadv2(fd, &one, 1, bytes / 2, RWF_NOWAIT) == 1;
}

/// A part of another version of the file has another name, and is not resumed.
std::string part_name(const Entry& file) {
  return fmt::format("{}{}{:016x}", file.path.substr(0, file.path.rfind('/') + 1), kPartPrefix,
                     stable_hash(fmt::format("{} {} {}", file.bytes, file.modified_ns, file.path)));
}

int give_name(int folder, const std::string& part, const std::string& name, bool replace) {
  if (!replace) {
    if (renameat2(folder, part.c_str(), folder, name.c_str(), RENAME_NOREPLACE) == 0) return 0;
    if (errno != EINVAL && errno != ENOSYS) return errno;  // NFS lacks the flag.
  }
  return renameat(folder, part.c_str(), folder, name.c_str()) == 0 ? 0 : errno;
}

}  // namespace

bool is_part(const Entry& entry) {
  const std::string_view name = std::string_view{entry.path}.substr(entry.path.rfind('/') + 1);
  return name.starts_with(kPartPrefix) && name.size() == kPartPrefix.size() + 16 &&
         name.find_first_not_of("0123456789abcdef", kPartPrefix.size()) == std::string_view::npos;
}

int Copier::copy_whole(const Entry& file, int from, int to, Buffer& buffer) {
  if (!pacer_->wait_for(file.bytes)) return EINTR;
  char* const block = buffer.room_for(file.bytes);
  const iovec all{block, static_cast<std::size_t>(file.bytes)};
  if (const ssize_t at_once = preadv2(from, &all, 1, 0, RWF_NOWAIT); at_once != file.bytes) {
    const bool stays = at_once < 0 && errno != EAGAIN && was_cached(from, file.bytes);
    if (read_at(from, block, file.bytes, 0) != file.bytes) return errno == 0 ? ETXTBSY : errno;
    if (!stays) drop_pages(from);
  }
  if (!write_all(to, {block, all.iov_len})) return errno;
  // Left to itself, the kernel would write many seconds' worth at once.
  if (pacer_->rate()) sync_file_range(to, 0, 0, SYNC_FILE_RANGE_WRITE);
  moved_ += file.bytes;
  return 0;
}

int Copier::copy_in_blocks(const Entry& file, int from, int to, Buffer& buffer) {
  const bool stays = was_cached(from, file.bytes);
  posix_fadvise(from, 0, 0, POSIX_FADV_SEQUENTIAL);
  std::int64_t at =
      std::clamp<std::int64_t>(lseek(to, 0, SEEK_END), 0, file.bytes) / block_bytes_ * block_bytes_;
  if (ftruncate(to, at) != 0) return errno;
  resumed_ += at;
  StreamWriter writer{to, at};
  char* const block = buffer.room_for(block_bytes_);
  for (std::int64_t dropped = 0; at < file.bytes;) {
    const std::int64_t bytes = std::min(block_bytes_, file.bytes - at);
    if (!pacer_->wait_for(bytes)) return EINTR;
    if (read_at(from, block, bytes, at) != bytes) return errno == 0 ? ETXTBSY : errno;
    if (!writer.write({block, static_cast<std::size_t>(bytes)})) return errno;
    at += bytes;
    moved_ += bytes;
    for (; !stays && dropped + kSourceDroppedTogether <= at; dropped += kSourceDroppedTogether)
      drop_pages(from, dropped, kSourceDroppedTogether);
  }
  if (!stays) drop_pages(from);
  return writer.finish() ? 0 : errno;
}

int Copier::copy_once(const Entry& file, int from, bool replace, Buffer& buffer) {
  const bool is_small = file.bytes <= block_bytes_;
  const std::string part = part_name(file);
  const auto create = [&] {
    return openat(destination_, part.c_str(),
                  O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC | (is_small ? O_TRUNC : 0), 0600);
  };
  int to = create();
  if (to < 0 && errno == EACCES && unlinkat(destination_, part.c_str(), 0) == 0) to = create();
  if (to < 0) return errno;
  int code = is_small ? copy_whole(file, from, to, buffer) : copy_in_blocks(file, from, to, buffer);
  struct stat status{};
  fstat(from, &status);
  if (const Entry now = Entry::of("", status);
      code == 0 && (now.bytes != file.bytes || now.modified_ns != file.modified_ns))
    code = ETXTBSY;
  const std::array<timespec, 2> times{{{0, UTIME_OMIT}, status.st_mtim}};
  fchmod(to, file.mode & 0777U);
  futimens(to, times.data());
  if (close(to) != 0 && code == 0) code = errno;
  if (code == 0) code = give_name(destination_, part, file.path, replace);
  if (code != 0 && (code != EINTR || is_small)) unlinkat(destination_, part.c_str(), 0);
  if (code == 0 && is_small) note_unflushed(file);
  return code;
}

int Copier::copy(Entry file, bool replace, Buffer& buffer) {
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const FileDescriptor from = source_->open(file);
    struct stat status{};
    if (!from) return errno;
    if (attempt > 0) {
      if (fstat(from.get(), &status) != 0 || !S_ISREG(status.st_mode)) break;
      file = Entry::of(file.path, status);
      journal_->add({&file});
    }
    if (const int code = copy_once(file, from.get(), replace, buffer); code != ETXTBSY) return code;
  }
  return ETXTBSY;
}

bool Copier::is_same(const Entry& file, Buffer& buffer) {
  const FileDescriptor original = source_->open(file);
  const FileDescriptor copy{
      openat(destination_, file.path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)};
  if (!original || !copy) return false;
  const bool stays = was_cached(original.get(), file.bytes);
  drop_pages(copy.get());
  char* const first = buffer.room_for(2 * block_bytes_);
  char* const second = first + block_bytes_;
  bool same = true;
  for (std::int64_t at = 0, got = block_bytes_; same && got == block_bytes_; at += got) {
    same = pacer_->wait_for(std::clamp<std::int64_t>(file.bytes - at, 0, block_bytes_));
    got = read_at(original.get(), first, block_bytes_, at);
    same = same && errno == 0 && read_at(copy.get(), second, block_bytes_, at) == got &&
           std::equal(first, first + got, second);
    if (got == block_bytes_ && (at + got) % kSourceDroppedTogether >= block_bytes_) continue;
    drop_pages(copy.get(), 0, at + got);
    if (!stays) drop_pages(original.get(), 0, at + got);
  }
  return same;
}

void Copier::note_unflushed(const Entry& file) {
  {
    const std::scoped_lock lock{mutex_};
    unflushed_.push_back(file.path);
    unflushed_bytes_ += file.bytes + 4096;
    if (unflushed_bytes_ < kMostUnflushed) return;
    unflushed_bytes_ = 0;
  }
  flush();
}

int Copier::flush() {
  std::vector<std::string> paths;
  {
    const std::scoped_lock lock{mutex_};
    paths.swap(unflushed_);
  }
  if (syncfs(destination_) != 0) flush_error_ = errno;
  for (const std::string& path : paths)
    drop_pages(FileDescriptor{openat(destination_, path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)}
                   .get());
  return flush_error_;
}

}  // namespace stoker::storage
