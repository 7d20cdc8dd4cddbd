#include "storage/stage/in_use.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/inotify.h>

#include "base/files.h"
#include "base/text.h"
#include "devices/processes.h"

namespace stoker::storage {
namespace {

constexpr int kWatchMilliseconds = 1500;
constexpr std::size_t kMostWatchedFolders = 4096;

/// By its working folder, open files, mapped files, words or variables.
bool has_hold_on(int pid, const std::string& folder) {
  const std::string own = fmt::format("/proc/{}/", pid);
  const auto leads_in = [&](const std::string& link) {
    std::error_code ignored;
    return (std::filesystem::read_symlink(own + link, ignored) / "")
        .native()
        .starts_with(folder + "/");
  };
  const auto names_it = [&](const char* file) {
    const std::string text = read_or_empty(own + file);
    return contains(text, folder + "/") || contains(text, folder + '\0');
  };
  return leads_in("cwd") || names_it("maps") || names_it("cmdline") || names_it("environ") ||
         std::ranges::any_of(entries_of(own + "fd"),
                             [&](const std::string& fd) { return leads_in("fd/" + fd); });
}

/// A loader has each small file open only for a moment.
bool is_being_opened(const Listing& listing) {
  const FileDescriptor watch{inotify_init1(IN_CLOEXEC)};
  inotify_add_watch(watch.get(), listing.folder.c_str(), IN_OPEN | IN_ACCESS);
  for (std::size_t i = 0; i < listing.folders.size();
       i += 1 + (listing.folders.size() / kMostWatchedFolders))
    inotify_add_watch(watch.get(), (listing.folder / listing.folders[i].path).c_str(),
                      IN_OPEN | IN_ACCESS);
  pollfd events{.fd = watch.get(), .events = POLLIN};
  return poll(&events, 1, kWatchMilliseconds) != 0;
}

}  // namespace

bool is_in_use(const Listing& listing) {
  const std::string folder = std::filesystem::canonical(listing.folder);
  return std::ranges::any_of(
             devices::all_pids(),
             [&](int pid) { return pid != getpid() && has_hold_on(pid, folder); }) ||
         is_being_opened(listing);
}

}  // namespace stoker::storage
