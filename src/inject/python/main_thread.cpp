#include "inject/python/main_thread.h"

#include <dlfcn.h>
#include <unistd.h>

#include <charconv>
#include <fstream>
#include <string>
#include <string_view>

namespace stoker::recorder {
namespace {

struct Note {
  Address thread_state = 0;
  std::int64_t pid = 0;  // A forked child has its parent's note until it writes its own.
};

// Volatile, as only other processes read it.
volatile Note note;

std::optional<Address> note_at(Address address, pid_t pid, ProcessMemory& memory) {
  memory.refresh();
  const std::optional<Note> found = memory.get<Note>(address);
  return found && found->pid == pid ? std::optional{found->thread_state} : std::nullopt;
}

}  // namespace

void publish_main_thread(Address thread_state) {
  note.thread_state = thread_state;
  note.pid = getpid();
}

std::optional<Address> main_thread_of(pid_t pid, ProcessMemory& memory) {
  const auto here = reinterpret_cast<Address>(&note);
  if (const std::optional<Address> forked = note_at(here, pid, memory)) return forked;

  // A spawned process has this library somewhere else.
  Dl_info library{};
  if (dladdr(reinterpret_cast<void*>(&publish_main_thread), &library) == 0) return std::nullopt;
  const std::string_view path = library.dli_fname;
  std::ifstream maps{"/proc/" + std::to_string(pid) + "/maps"};
  for (std::string line; std::getline(maps, line);) {
    if (!line.ends_with(path.substr(path.rfind('/') + 1))) continue;
    Address base = 0;
    std::from_chars(line.data(), line.data() + line.size(), base, 16);
    return note_at(base + (here - reinterpret_cast<Address>(library.dli_fbase)), pid, memory);
  }
  return std::nullopt;
}

}  // namespace stoker::recorder
