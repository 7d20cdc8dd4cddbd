#pragma once

#include <dlfcn.h>

// Defines the C library's function `name`, under a C++ name of our own so that no header's
// declaration gets in the way. In its body, `next` is the C library's.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define STOKER_INTERPOSE(Result, name, parameters, ...)                             \
  extern "C" [[gnu::visibility("default")]] Result own##name parameters asm(#name); \
  Result own##name parameters {                                                     \
    [[maybe_unused]] static const auto next =                                       \
        reinterpret_cast<decltype(&own##name)>(dlsym(RTLD_NEXT, #name));            \
    __VA_ARGS__;                                                                    \
  }

/// Also the twin for large files, which on 64 bits takes the same.
#define STOKER_INTERPOSE_64(Result, name, parameters, ...) \
  STOKER_INTERPOSE(Result, name, parameters, __VA_ARGS__)  \
  STOKER_INTERPOSE(Result, name##64, parameters, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)
