#pragma once

#include <string>
#include <vector>

namespace stoker {

/// A command with "***" for the values of flags and variables that are named like secrets, for the
/// passwords and queries of URLs, and for words that begin as well-known tokens do.
std::vector<std::string> without_secrets(std::vector<std::string> words);

}  // namespace stoker
