#include "base/files.h"

#include <fcntl.h>
#include <sys/syscall.h>

#include <array>
#include <ctime>

#include "base/environment.h"
#include "base/error.h"
#include "base/file_descriptor.h"

namespace stoker {
namespace {

Error unwritable(const std::filesystem::path& path, int code) {
  return {"cannot write " + path.string() + ": " + errno_text(code),
          "Check that its folder exists, is writable and has room, or name another place."};
}

}  // namespace

std::string read_whole(const std::filesystem::path& file, std::size_t most_bytes) {
  const FileDescriptor in{::open(file.c_str(), O_RDONLY | O_CLOEXEC)};
  std::string text;
  std::array<char, 65536> block;
  ssize_t size = -1;
  while (in && text.size() <= most_bytes) {
    size = ::read(in.get(), block.data(), block.size());
    if (size <= 0) break;
    text.append(block.data(), static_cast<std::size_t>(size));
  }
  if (size < 0)
    throw Error{"cannot read " + file.string() + ": " + errno_text(errno), "Check the path."};
  if (size > 0) {
    throw Error{file.string() + " is over " + std::to_string(most_bytes >> 20U) + " MiB",
                "That is more than any such file holds. Check that it is the right one."};
  }
  return text;
}

std::string read_or_empty(const std::filesystem::path& path) {
  const FileDescriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  std::string text;
  std::array<char, 4096> block;
  for (ssize_t size = 0; file && (size = ::read(file.get(), block.data(), block.size())) > 0;)
    text.append(block.data(), static_cast<std::size_t>(size));
  return text;
}

std::vector<std::string> entries_of(const std::filesystem::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry{folder, error}, end; !error && entry != end;
       entry.increment(error)) {
    names.push_back(entry->path().filename().string());
  }
  return names;
}

void write_whole(const std::filesystem::path& file, std::string_view bytes) {
  const std::filesystem::path beside =
      file.parent_path() / (".stoker-" + std::to_string(syscall(SYS_gettid)));
  const FileDescriptor out{::open(beside.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)};
  if (out && write_all(out.get(), bytes) && ::rename(beside.c_str(), file.c_str()) == 0) return;
  const int code = errno;
  ::unlink(beside.c_str());
  throw unwritable(file, code);
}

std::filesystem::path state_folder() {
  const std::string state = variable("XDG_STATE_HOME");
  return (state.empty() ? variable("HOME") + "/.local/state" : state) + "/stoker";
}

std::string time_stamp() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  localtime_r(&now, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y%m%d-%H%M%S", &parts)};
}

std::filesystem::path new_run_folder(std::string_view label) {
  const std::string name = time_stamp().append("-").append(label);
  for (int attempt = 1;; ++attempt) {
    std::filesystem::path folder = std::filesystem::path{kRunsFolder} / name;
    if (attempt > 1) folder += "-" + std::to_string(attempt);
    std::error_code error;
    if (std::filesystem::create_directories(folder, error)) return folder;
    if (error) throw unwritable(folder, error.value());
  }
}

}  // namespace stoker
