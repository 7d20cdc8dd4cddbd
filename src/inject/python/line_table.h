#pragma once

#include <cstdint>
#include <string_view>

namespace stoker::recorder {

/// The source line of the instruction at `offset` bytes into a code object. `table` is its
/// `co_lnotab` in Python 3.9, and its `co_linetable` later. An instruction that has no line gets
/// that of the one before.
int line_at(std::string_view table, int first_line, std::int64_t offset, int minor_version);

}  // namespace stoker::recorder
