#include "usage/smi/log.h"

#include <iconv.h>

#include <utility>

#include "base/text.h"

namespace stoker::usage::smi {
namespace {

constexpr std::size_t kBlockBytes = 1 << 18;
constexpr std::size_t kLongestLine = 1 << 22;

/// Leaves in `bytes` what is only a part of a character.
std::string decoded(std::string& bytes, const char* encoding) {
  std::string text(2 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv_t converter = iconv_open("UTF-8//IGNORE", encoding);
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  bytes.erase(0, bytes.size() - std::min<std::size_t>(in_left, 3));
  text.resize(text.size() - out_left);
  return text;
}

/// In pieces, so that a file with only carriage returns is not searched to its end for each line.
std::size_t end_of_line(std::string_view text) {
  constexpr std::size_t kPiece = 256;
  for (std::size_t at = 0; at < text.size(); at += kPiece) {
    const std::string_view piece = before(text.substr(at, kPiece), "\n");
    if (const std::size_t end = before(piece, "\r").size(); end < kPiece) return at + end;
  }
  return text.size();
}

}  // namespace

Lines::Lines(const std::filesystem::path& file) : stream_(file) {
  // PowerShell's ">" and a spreadsheet's "Unicode text" write these.
  if (stream_.head().starts_with("\xff\xfe")) encoding_ = "UTF-16LE";
  if (stream_.head().starts_with("\xfe\xff")) encoding_ = "UTF-16BE";
  read_more();
  if (text_.starts_with("\xef\xbb\xbf")) used_ = 3;
}

bool Lines::read_more() {
  std::string block(kBlockBytes, '\0');
  block.resize(stream_.read(block));
  text_.erase(0, std::exchange(used_, 0));
  text_ += encoding_ == nullptr ? block : decoded(undecoded_ += block, encoding_);
  return !block.empty();
}

bool Lines::next(std::string_view& line) {
  std::size_t end = end_of_line(ahead());
  for (bool more = true; more && end + 1 >= ahead().size(); end = end_of_line(ahead())) {
    if (end > kLongestLine)
      throw Error{name() + " has a line of over 4 MB", "Give a log that nvidia-smi wrote."};
    more = read_more();
  }
  if (ahead().empty()) return false;
  line = ahead().substr(0, end);
  used_ = std::min(text_.size(), used_ + end + (ahead().substr(end, 2) == "\r\n" ? 2 : 1));
  ++number_;
  return true;
}

std::vector<Series> read_log(const std::filesystem::path& file, const LogHints& hints,
                             std::vector<Warning>& warnings) {
  Lines lines{file};
  const std::string_view head = lines.ahead().substr(0, 4096);
  const char* const how =
      "Log with: nvidia-smi "
      "--query-gpu=timestamp,index,uuid,utilization.gpu,utilization.memory,memory.used,"
      "power.draw --format=csv -l 5";
  if (contains_any(head, {"==NVSMI LOG==", "| NVIDIA-SMI "}))
    throw Error{lines.name() + " is nvidia-smi's screen for people, which has no fixed form", how};
  if (head.starts_with("PK\x03\x04") || head.starts_with("\xd0\xcf\x11\xe0"))
    throw Error{lines.name() + " is a workbook or an archive", "Save the log as CSV."};
  std::vector<Series> found = contains(head, "<nvidia_smi_log")
                                  ? read_xml(lines, warnings)
                                  : read_table(lines, hints, warnings);
  if (found.empty()) throw Error{lines.name() + " has no samples of a GPU", how};
  return found;
}

}  // namespace stoker::usage::smi
