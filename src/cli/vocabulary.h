#pragma once

// The words that the command line knows, for completions and for errors.

#include "base/error.h"
#include "cli/commands.h"

namespace stoker::cli {

Words commands_of(const CLI::App& app);
/// The long ones, with their dashes.
Words flags_of(const CLI::App& command);

/// Why `words` could not be parsed, and the nearest command or flag if one was mistyped.
Error usage_error(const CLI::App& app, const Words& words, const CLI::ParseError& error);

}  // namespace stoker::cli
