#include "inject/python/stack_reader.h"

#include <cstring>

#include "base/text.h"
#include "base/utf8.h"
#include "inject/python/line_table.h"

namespace stoker::recorder {
namespace {

constexpr int kAttempts = 3;
constexpr std::size_t kDeepestStack = 1024;
constexpr std::size_t kMostCodes = 4096;
// A freed code object's address can go to another, so what is known of one is checked this often.
constexpr std::int64_t kRecheckNs = kSecondNs;
// Longer than any name, line table or function: such a figure comes from a torn read.
constexpr std::int64_t kLongestObject = std::int64_t{1} << 20U;
constexpr int kLastLine = 10'000'000;

// The same in every version.
constexpr std::size_t kLength = 16;
constexpr std::size_t kTextState = 32;
constexpr std::size_t kBytesStart = 32;
constexpr std::uint8_t kOwnedByInterpreter = 3;
constexpr Address kTagBits = 3;

}  // namespace

std::optional<std::string> StackReader::bytes_at(Address object, std::size_t start,
                                                 std::size_t width) {
  const std::int64_t length = memory_.get<std::int64_t>(object + kLength).value_or(-1);
  if (length < 0 || length > kLongestObject) return std::nullopt;
  std::string bytes(static_cast<std::size_t>(length) * width, '\0');
  if (!memory_.read(object + start, bytes.data(), bytes.size())) return std::nullopt;
  return bytes;
}

std::optional<std::string> StackReader::text_at(Address text) {
  const unsigned state = memory_.get<std::uint8_t>(text + kTextState).value_or(0);
  const std::size_t width = (state >> 2U) & 7U;
  const bool compact = (state & 32U) != 0;
  const bool ascii = (state & 64U) != 0;
  if (!compact || (width != 1 && width != 2 && width != 4)) return std::nullopt;
  std::optional<std::string> bytes =
      bytes_at(text, ascii ? layout_->ascii_characters : layout_->other_characters, width);
  if (!bytes || ascii) return bytes;
  std::string utf8;
  for (std::size_t at = 0; at < bytes->size(); at += width) {
    char32_t character = 0;
    std::memcpy(&character, bytes->data() + at, width);
    append_utf8(utf8, character);
  }
  return utf8;
}

const StackReader::Code* StackReader::code_at(Address code, std::int64_t at_ns) {
  const auto known = codes_.find(code);
  if (known != codes_.end() && at_ns - known->second.checked_ns < kRecheckNs) return &known->second;
  const auto part = [&](std::size_t at) { return memory_.get<Address>(code + at).value_or(0); };
  const std::array parts{part(layout_->code_file), part(layout_->code_name),
                         part(layout_->code_lines)};
  if (known != codes_.end() && known->second.parts == parts) {
    known->second.checked_ns = at_ns;
    return &known->second;
  }

  const int first_line = memory_.get<int>(code + layout_->code_first_line).value_or(-1);
  const std::optional<std::string> file = text_at(parts[0]);
  const std::optional<std::string> name = file ? text_at(parts[1]) : std::nullopt;
  std::optional<std::string> table = name ? bytes_at(parts[2], kBytesStart, 1) : std::nullopt;
  if (!table || first_line < 0 || first_line > kLastLine) return nullptr;
  if (codes_.size() >= kMostCodes) codes_.clear();
  return &(codes_[code] = {.parts = parts,
                           .checked_ns = at_ns,
                           .first = {names_->id_of_code(*file), names_->id_of_code(*name),
                                     static_cast<std::uint32_t>(first_line)},
                           .is_hook = contains(*file, "/stoker_hooks/"),
                           .line_table = std::move(*table)});
}

bool StackReader::add_frame(Address frame, std::int64_t at_ns, std::vector<SourceLine>& lines) {
  if (layout_->frame_owner &&
      memory_.get<std::uint8_t>(frame + *layout_->frame_owner) >= kOwnedByInterpreter)
    return true;
  const Address address = memory_.get<Address>(frame + layout_->frame_code).value_or(0) & ~kTagBits;
  const Address instruction = frame + layout_->frame_instruction;
  const int version = layout_->minor_version;
  const std::int64_t offset =
      version < 11 ? std::int64_t{memory_.get<int>(instruction).value_or(0)} * (version - 8)
                   : static_cast<std::int64_t>(memory_.get<Address>(instruction).value_or(0) -
                                               address - layout_->code_instructions);
  // A frame that has not begun stands one instruction before its first.
  if (offset < -2 || offset > kLongestObject) return false;
  const Code* const code = code_at(address, at_ns);
  if (code == nullptr) return false;
  if (code->is_hook) return true;
  const int line = line_at(code->line_table, static_cast<int>(code->first.line), offset, version);
  lines.push_back({code->first.file, code->first.function, static_cast<std::uint32_t>(line)});
  return true;
}

bool StackReader::read_once(Address thread_state, std::int64_t at_ns,
                            std::vector<SourceLine>& lines) {
  memory_.refresh();
  lines.clear();
  std::optional<Address> frame = memory_.get<Address>(thread_state + layout_->frame_in_thread);
  if (frame && layout_->frame_in_cframe)
    frame = memory_.get<Address>(*frame + *layout_->frame_in_cframe);
  for (std::size_t depth = 0; frame && depth < kDeepestStack; ++depth) {
    if (*frame == 0) return !lines.empty();
    const std::optional<Address> caller = memory_.get<Address>(*frame + layout_->frame_caller);
    if (!add_frame(*frame, at_ns, lines)) return false;
    frame = caller;
  }
  return false;
}

bool StackReader::read(Address thread_state, std::int64_t at_ns, std::vector<SourceLine>& lines) {
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    if (read_once(thread_state, at_ns, lines)) return true;
  }
  return false;
}

}  // namespace stoker::recorder
