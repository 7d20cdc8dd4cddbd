#pragma once

// Where CPython keeps what a stack is read from, on 64-bit machines. The offsets are those of each
// version's own headers. The hooks check them against `sys._getframe()` before any is relied on.

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>

namespace stoker::recorder {

struct Layout {
  int minor_version;
  std::size_t frame_in_thread;                 ///< `frame`, `cframe` or `current_frame`.
  std::optional<std::size_t> frame_in_cframe;  ///< Where the first leads to a `_PyCFrame`.

  std::size_t frame_caller;
  std::size_t frame_code;
  std::size_t frame_instruction;           ///< An index up to 3.10, and from then on a pointer.
  std::optional<std::size_t> frame_owner;  ///< Where the interpreter adds frames of its own.

  std::size_t code_file;
  std::size_t code_name;
  std::size_t code_lines;
  std::size_t code_first_line;
  std::size_t code_instructions;

  std::size_t ascii_characters;
  std::size_t other_characters;
};

inline constexpr std::array<Layout, 6> kLayouts{{
    {9, 24, {}, 24, 32, 104, {}, 104, 112, 120, 40, 0, 48, 72},
    {10, 24, {}, 24, 32, 96, {}, 104, 112, 120, 40, 0, 48, 72},
    {11, 56, 8, 48, 32, 56, {}, 112, 128, 136, 72, 184, 48, 72},
    {12, 56, 0, 8, 0, 56, 70, 112, 128, 136, 68, 192, 40, 56},
    {13, 72, {}, 8, 0, 56, 70, 112, 128, 136, 68, 200, 40, 56},
    {14, 72, {}, 8, 0, 56, 74, 112, 128, 136, 68, 208, 40, 56},
}};

/// For a later version, the latest known, which the check may then refuse.
inline const Layout& layout_of(int minor_version) {
  const auto* const layout = std::ranges::find(kLayouts, minor_version, &Layout::minor_version);
  return layout == kLayouts.end() ? kLayouts.back() : *layout;
}

}  // namespace stoker::recorder
