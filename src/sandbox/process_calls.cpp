// Keeps children inside the layer, whatever environment they are given.

#include <alloca.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "sandbox/interpose.h"
#include "sandbox/layer.h"

// NOLINTBEGIN(readability-identifier-naming): the C library's names.
namespace stoker::sandbox {
namespace {

using Strings = char* const*;

constexpr std::string_view kPreload = "LD_PRELOAD=";

std::string_view own_file() {
  static const char* const file = [] {
    Dl_info info{};
    return dladdr(reinterpret_cast<void*>(&own_file), &info) != 0 ? info.dli_fname : "";
  }();
  return file;
}

// What is looked up later may be looked up after vfork, where the loader's locks are not ours.
[[gnu::constructor]] void look_up_early() {
  own_file();
  layer_setting();
}

/// Calls `start(program, environment)`. After vfork there is only the stack to build them on.
int inside_layer(const char* program, Strings given, const auto& start) {
  if (layer_setting().empty()) return start(program, given);
  std::size_t count = 0;
  while (given != nullptr && given[count] != nullptr) ++count;
  auto** const kept = static_cast<char**>(alloca((count + 3) * sizeof(char*)));
  Path setting{kLayerVariable};
  Path preload{kPreload};
  preload.append(own_file());
  std::size_t size = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const std::string_view entry = given[i];
    if (!entry.starts_with(kPreload)) {
      kept[size++] = given[i];
    } else if (entry.find(own_file()) != std::string_view::npos) {
      preload.assign(entry);
    } else {
      preload.append(":").append(given[i] + kPreload.size());
    }
  }
  const bool has_setting = std::any_of(
      kept, kept + size, [](std::string_view entry) { return entry.starts_with(kLayerVariable); });
  if (!has_setting) kept[size++] = setting.append("=").append(layer_setting()).data();
  kept[size++] = preload.data();
  kept[size] = nullptr;
  // Only a program that the trial made is started from elsewhere: Python finds its environment by
  // the path that it was started with.
  const Mapped mapped{AT_FDCWD, std::strchr(program, '/') == nullptr ? nullptr : program,
                      Use::kRead};
  const char* const actual = mapped;
  return start(actual != nullptr && as_seen(actual) != actual ? actual : program, kept);
}

}  // namespace

// clang-format off
STOKER_INTERPOSE(int, execve, (const char* p, Strings a, Strings e), return inside_layer(p, e, [&](auto q, auto f) { return next(q, a, f); }))
STOKER_INTERPOSE(int, execvpe, (const char* p, Strings a, Strings e), return inside_layer(p, e, [&](auto q, auto f) { return next(q, a, f); }))
STOKER_INTERPOSE(int, execv, (const char* p, Strings a), return ownexecve(p, a, environ))
STOKER_INTERPOSE(int, execvp, (const char* p, Strings a), return ownexecvpe(p, a, environ))
STOKER_INTERPOSE(int, posix_spawn, (pid_t* i, const char* p, void* x, void* y, Strings a, Strings e), return inside_layer(p, e, [&](auto q, auto f) { return next(i, q, x, y, a, f); }))
STOKER_INTERPOSE(int, posix_spawnp, (pid_t* i, const char* p, void* x, void* y, Strings a, Strings e), return inside_layer(p, e, [&](auto q, auto f) { return next(i, q, x, y, a, f); }))
// clang-format on

}  // namespace stoker::sandbox
// NOLINTEND(readability-identifier-naming)
