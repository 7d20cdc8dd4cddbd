#include "storage/stage/mirror.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <array>
#include <climits>

#include "base/clock.h"
#include "base/interruption.h"
#include "base/parallel.h"
#include "base/quantities.h"
#include "base/text.h"
#include "storage/page_cache.h"

namespace stoker::storage {
namespace {

/// Threads take neighbouring small files together, and so keep out of each other's folders.
constexpr std::size_t kMostFilesAtOnce = 512;
constexpr std::int64_t kMostBytesAtOnce = 16 << 20;

bool is_as_new(const Entry& copy, const Entry& original) {
  return copy.bytes == original.bytes && S_ISREG(copy.mode) &&
         is_copy_time(copy.modified_ns, original.modified_ns);
}

std::string target_of(int folder, const std::string& link) {
  std::string target(PATH_MAX, '\0');
  target.resize(static_cast<std::size_t>(
      std::max<ssize_t>(0, readlinkat(folder, link.c_str(), target.data(), target.size()))));
  return target;
}

void set_time(int folder, const Entry& entry) {
  const std::array<timespec, 2> times{
      {{0, UTIME_OMIT}, {entry.modified_ns / kSecondNs, entry.modified_ns % kSecondNs}}};
  utimensat(folder, entry.path.c_str(), times.data(), AT_SYMLINK_NOFOLLOW);
}

}  // namespace

Mirror::Mirror(const StageRequest& request, const Listing& source, int destination,
               Journal& journal, Pacer& pacer, Staging& staging)
    : request_(&request),
      source_(&source),
      destination_(destination),
      journal_(&journal),
      pacer_(&pacer),
      copier_(source, destination, journal, pacer, request.block_bytes),
      problems_(source.problems) {
  Listing found = list(staging.destination, false);
  for (std::vector<Entry>* entries : {&found.files, &found.folders, &found.links})
    std::ranges::move(*entries, std::back_inserter(there_));
  std::ranges::sort(there_, {}, &Entry::path);
  double begun = 0;
  for (const Entry& entry : there_) {
    begun += is_part(entry) ? static_cast<double>(entry.bytes) : 0;
    left_over_ += S_ISREG(entry.mode) && journal.has(entry) ? 1 : 0;
  }
  for (const Entry& file : source.files) {
    if (is_part(file)) continue;
    const Entry* const copy = there(file.path);
    if (copy != nullptr && S_ISREG(copy->mode) && journal.has(*copy)) --left_over_;
    using enum Task::Need;
    const Task::Need need = copy == nullptr                              ? kCopy
                            : is_as_new(*copy, file)                     ? kNothing
                            : journal.has(*copy) && !S_ISDIR(copy->mode) ? kReplace
                                                                         : kCompare;
    tasks_.push_back({&file, need});
    if (need == kCopy || need == kReplace) staging.bytes_to_copy += file.bytes;
    if (need == kReplace) begun += static_cast<double>(copy->bytes);
  }
  if (const double free = free_bytes(staging.destination);
      static_cast<double>(staging.bytes_to_copy) - begun > free) {
    throw Error{fmt::format("{} has {} free, and {} are to be copied", staging.destination.string(),
                            spell_amount(free, "B"),
                            spell_amount(static_cast<double>(staging.bytes_to_copy) - begun, "B")),
                "Make room there, or name another destination."};
  }
}

const Entry* Mirror::there(const std::string& path) const {
  const auto found = std::ranges::lower_bound(there_, path, {}, &Entry::path);
  return found != there_.end() && found->path == path ? &*found : nullptr;
}

bool Mirror::is_blocked(const Entry& entry) const {
  return std::ranges::any_of(
      blocked_, [&](const std::string& folder) { return entry.path.starts_with(folder); });
}

void Mirror::fail(const std::string& path, int code) {
  if (code == EINTR) return;
  if ((code == ENOSPC || code == EDQUOT) && is_full_.exchange(true)) return;
  if (is_full_) pacer_->stop();
  const std::scoped_lock lock{mutex_};
  problems_.push_back(
      {path, code == EEXIST    ? "something else is there, which stoker did not write from this "
                                 "source, or which has changed since; it stays until you delete it"
             : code == ETXTBSY ? "it kept changing while it was copied"
             : code == EBADMSG ? "its copy differs from it"
                               : errno_text(code)});
}

void Mirror::make_folders() {
  for (const Entry& folder : source_->folders) {
    const Entry* const copy = there(folder.path);
    if (is_blocked(folder) || (copy != nullptr && S_ISDIR(copy->mode))) continue;
    if (copy != nullptr && journal_->has(*copy) &&
        unlinkat(destination_, folder.path.c_str(), 0) == 0)
      left_over_ -= S_ISREG(copy->mode) ? 1 : 0;
    journal_->add({&folder});
    // A link in its place could lead anywhere, even into the source.
    if (mkdirat(destination_, folder.path.c_str(), (folder.mode & 0777U) | S_IRWXU) == 0) continue;
    fail(folder.path, errno);
    blocked_.push_back(folder.path + "/");
  }
}

void Mirror::make_link(const Entry& link) {
  const std::string target = target_of(source_->root.get(), link.path);
  const std::filesystem::path reached =
      (std::filesystem::path{link.path}.parent_path() / target).lexically_normal();
  if (reached.is_absolute() || *reached.begin() == "..") ++leaving_links_;
  if (const Entry* const copy = there(link.path); copy != nullptr) {
    if (target_of(destination_, link.path) == target) return;
    if (journal_->has(*copy)) unlinkat(destination_, link.path.c_str(), 0);
  }
  if (symlinkat(target.c_str(), destination_, link.path.c_str()) != 0)
    return fail(link.path, errno);
  set_time(destination_, link);
}

void Mirror::each_task(const std::function<void(Task&, Buffer& buffer)>& work) {
  const auto threads = static_cast<std::size_t>(request_->threads);
  const std::size_t most_files =
      std::clamp<std::size_t>(tasks_.size() / threads / 4, 1, kMostFilesAtOnce);
  std::mutex dealing;
  std::size_t next = 0;
  const auto deal = [&] {
    const std::scoped_lock lock{dealing};
    const std::size_t first = next;
    for (std::int64_t bytes = 0;
         next < tasks_.size() && next - first < most_files && bytes < kMostBytesAtOnce; ++next)
      bytes += tasks_[next].file->bytes;
    return std::span{tasks_}.subspan(first, next - first);
  };
  run_on_threads(threads, [&] {
    Buffer buffer;
    for (std::span<Task> own = deal(); !own.empty(); own = deal()) {
      for (Task& task : own) {
        if (Interruption::happened() || is_full_) return;
        if (!is_blocked(*task.file)) work(task, buffer);
      }
    }
  });
}

void Mirror::carry_out(Task& task, Buffer& buffer) {
  using enum Task::Need;
  const bool copies = task.need == kCopy || task.need == kReplace;
  int code = 0;
  if (copies) {
    code = copier_.copy(*task.file, task.need == kReplace, buffer);
  } else if (task.need == kCompare && !copier_.is_same(*task.file, buffer)) {
    code = Interruption::happened() ? EINTR : EEXIST;
  }
  if (code != 0) {
    task.need = kCompare;
    return fail(task.file->path, code);
  }
  ++(copies ? copied_ : skipped_);
  if (task.need == kCompare) ++verified_;
}

void Mirror::verify(Task& task, Buffer& buffer) {
  if (task.need == Task::Need::kCompare) return;
  if (!copier_.is_same(*task.file, buffer)) {
    if (Interruption::happened()) return;
    const bool is_ours =
        task.need != Task::Need::kNothing || journal_->has(*there(task.file->path));
    if (const int code = is_ours ? copier_.copy(*task.file, true, buffer) : EEXIST; code != 0)
      return fail(task.file->path, code);
    if (!copier_.is_same(*task.file, buffer)) return fail(task.file->path, EBADMSG);
    ++mended_;
  }
  ++verified_;
}

void Mirror::tidy() {
  for (const Entry& entry : there_) {
    if (is_part(entry) && S_ISREG(entry.mode)) unlinkat(destination_, entry.path.c_str(), 0);
  }
  for (const Entry& folder : source_->folders) {
    const Entry* const copy = there(folder.path);
    if (is_blocked(folder) || (copy != nullptr && !journal_->has(*copy))) continue;
    // Its owner has to be able to bring it up to date, and to drop it.
    fchmodat(destination_, folder.path.c_str(), (folder.mode & 03777U) | S_IRWXU, 0);
    set_time(destination_, folder);
  }
  for (const Task& task : tasks_) {
    const Entry* const copy = task.need == Task::Need::kNothing ? there(task.file->path) : nullptr;
    if (copy != nullptr && copy->mode != task.file->mode && journal_->has(*copy))
      fchmodat(destination_, copy->path.c_str(), task.file->mode & 0777U, 0);
  }
}

void Mirror::run() {
  std::vector<const Entry*> planned = pointers_to(source_->links);
  for (const Task& task : tasks_) {
    if (task.need == Task::Need::kCopy || task.need == Task::Need::kReplace)
      planned.push_back(task.file);
  }
  journal_->add(planned);
  make_folders();
  each_task([&](Task& task, Buffer& buffer) { carry_out(task, buffer); });
  for (const Entry& link : source_->links) {
    if (!is_blocked(link) && !is_full_) make_link(link);
  }
  if (Interruption::happened()) return;
  if (!is_full_) tidy();
  if (const int code = copied_ > 0 ? copier_.flush() : 0; code != 0) fail(".", code);
  if (!request_->verify) return;
  each_task([&](Task& task, Buffer& buffer) { verify(task, buffer); });
  if (const int code = mended_ > 0 ? copier_.flush() : 0; code != 0) fail(".", code);
}

void Mirror::count(Staging& staging) const {
  staging.copied_files = copied_;
  staging.copied_bytes = copier_.bytes_moved();
  staging.resumed_bytes = copier_.bytes_resumed();
  staging.skipped_files = skipped_;
  staging.verified_files = verified_;
  staging.mended_files = mended_;
}

void Mirror::conclude(Staging& staging) {
  std::ranges::sort(problems_, {}, &Problem::path);
  staging.problems = std::move(problems_);
  staging.is_complete = staging.problems.empty() && !Interruption::happened();
  if (source_->special > 0)
    staging.warnings.push_back(
        {"special-files",
         "Left out " +
             counted(source_->special, "pipe, socket or device", "pipes, sockets or devices") +
             "."});
  if (const auto parts = std::ranges::count_if(source_->files, is_part); parts > 0)
    staging.warnings.push_back(
        {"unfinished-source", "Left out " + counted(parts, "file") +
                                  " that a staging into the source has not finished."});
  if (left_over_ > 0)
    staging.warnings.push_back({"left-over", "The copy still holds " + counted(left_over_, "file") +
                                                 " that the source no longer has. To be rid of "
                                                 "those, delete the copy and stage again."});
  if (leaving_links_ > 0) {
    staging.warnings.push_back(
        {"links-lead-out",
         counted(leaving_links_, "link leads", "links lead") +
             " out of the copy. To copy the files behind links, add --follow-links."});
  }
}

}  // namespace stoker::storage
