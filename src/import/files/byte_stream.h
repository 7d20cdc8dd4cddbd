#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace stoker::import {

class Codec;

/// A file's content from start to end, decompressed if it is gzip or Zstandard. Pipes work too.
class ByteStream {
 public:
  /// Throws `Error` if the file cannot be opened.
  explicit ByteStream(const std::filesystem::path& path);
  /// Reads `bytes` as if they were the file `name`.
  ByteStream(std::string name, std::string bytes);
  ByteStream(const ByteStream&) = delete;
  ByteStream& operator=(const ByteStream&) = delete;
  ByteStream(ByteStream&&) = delete;
  ByteStream& operator=(ByteStream&&) = delete;
  ~ByteStream();

  /// The first bytes of the content, for telling its format.
  [[nodiscard]] std::string_view head() const { return head_; }

  /// Fills `out`, unless the content ends first. Throws `Error` past the limits on size.
  std::size_t read(std::span<char> out);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool compressed() const;
  /// The compressed data stopped early or was wrong, and `read` ended there.
  [[nodiscard]] bool broken() const;
  [[nodiscard]] std::uint64_t bytes_out() const { return bytes_out_; }

  /// The file's own bytes.
  class Input;

 private:
  void start();

  std::string name_;
  std::unique_ptr<Input> input_;
  std::unique_ptr<Codec> codec_;
  std::string head_;
  std::size_t head_used_ = 0;
  std::uint64_t bytes_out_ = 0;
};

}  // namespace stoker::import
