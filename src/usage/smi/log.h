#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "import/files/byte_stream.h"
#include "usage/logs.h"

namespace stoker::usage::smi {

/// One GPU's samples in one file. There is at least one.
struct Series {
  GpuName gpu;
  std::vector<Sample> samples;
  bool is_dated = true;
};

/// A file's lines, without their ends, in UTF-8.
class Lines {
 public:
  explicit Lines(const std::filesystem::path& file);

  /// False at the end. `line` lasts until the next call.
  bool next(std::string_view& line);

  [[nodiscard]] std::string_view ahead() const { return std::string_view{text_}.substr(used_); }
  [[nodiscard]] const std::string& name() const { return stream_.name(); }
  [[nodiscard]] std::size_t number() const { return number_; }

 private:
  bool read_more();

  import::ByteStream stream_;
  const char* encoding_ = nullptr;
  std::string undecoded_;
  std::string text_;
  std::size_t used_ = 0;
  std::size_t number_ = 0;
};

std::vector<Series> read_log(const std::filesystem::path& file, const LogHints& hints,
                             std::vector<Warning>& warnings);

/// CSV, or dmon's columns.
std::vector<Series> read_table(Lines& lines, const LogHints& hints, std::vector<Warning>& warnings);
std::vector<Series> read_xml(Lines& lines, std::vector<Warning>& warnings);

}  // namespace stoker::usage::smi
