#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "inject/python/layout.h"
#include "inject/python/process_memory.h"
#include "inject/recorder/names.h"

namespace stoker::recorder {

struct SourceLine {
  std::uint32_t file = 0;  ///< This and the next are names.
  std::uint32_t function = 0;
  std::uint32_t line = 0;

  friend bool operator==(const SourceLine&, const SourceLine&) = default;
};

/// Reads the Python stacks of one process out of its memory. It needs no GIL and stops no thread,
/// so it slows nothing and is not drawn to the places where the GIL is let go.
class StackReader {
 public:
  StackReader(pid_t pid, const Layout& layout, Names& names)
      : memory_(pid), layout_(&layout), names_(&names) {}

  /// The lines of the thread with this `PyThreadState`, innermost first, without the hooks' own.
  /// False if the stack kept changing while it was read, or cannot be read at all.
  bool read(Address thread_state, std::int64_t at_ns, std::vector<SourceLine>& lines);

  ProcessMemory& memory() { return memory_; }

 private:
  struct Code {
    std::array<Address, 3> parts{};  // Its file, name and line table, which tell it from another.
    std::int64_t checked_ns = 0;
    SourceLine first;
    bool is_hook = false;
    std::string line_table;
  };

  bool read_once(Address thread_state, std::int64_t at_ns, std::vector<SourceLine>& lines);
  bool add_frame(Address frame, std::int64_t at_ns, std::vector<SourceLine>& lines);
  const Code* code_at(Address code, std::int64_t at_ns);
  std::optional<std::string> text_at(Address text);
  std::optional<std::string> bytes_at(Address object, std::size_t start, std::size_t width);

  ProcessMemory memory_;
  const Layout* layout_;
  Names* names_;
  std::unordered_map<Address, Code> codes_;
};

}  // namespace stoker::recorder
