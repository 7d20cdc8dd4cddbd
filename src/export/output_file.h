#pragma once

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <string_view>
#include <system_error>

namespace stoker::exports {

/// Throws `std::system_error` as soon as anything cannot be written.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path) : stream_(path, std::ios::binary) {
    check();
  }

  void write(std::string_view bytes) {
    stream_ << bytes;
    check();
  }
  void close() {
    stream_.close();
    check();
  }

 private:
  void check() const {
    if (!stream_) throw std::system_error{errno, std::generic_category()};
  }

  std::ofstream stream_;
};

}  // namespace stoker::exports
