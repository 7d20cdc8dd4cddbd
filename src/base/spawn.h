#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace stoker {

/// As `exec` takes them. They point into `words`.
std::vector<char*> argv_of(std::vector<std::string>& words);

/// A program to start. A stream that is not given is ours.
struct Child {
  std::vector<std::string> words;                  ///< The first is looked for in PATH.
  std::map<std::string, std::string> environment;  ///< Set on top of ours.
  std::optional<int> input;
  std::optional<int> output;
  std::optional<int> errors;
  bool own_session = false;  ///< Ctrl-C then does not reach it.
};

/// Nothing if it did not start; `errno` then says why.
std::optional<pid_t> spawn(Child child);

}  // namespace stoker
