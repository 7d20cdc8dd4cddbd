#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "inject/recorder/writer.h"

namespace stoker::recorder {

/// Numbers the texts that records refer to, and writes each once.
///
/// Jobs make names without end ("step 1041"), so past one limit numbers in a new name become "#",
/// and past a second all new names are one.
class Names {
 public:
  static constexpr unsigned kIdBits = 20;

  struct Entry {
    std::string text;
    std::uint32_t id = 0;
    const Names* owner = nullptr;  ///< A forked child inherits entries, but numbers its own.
  };

  explicit Names(Writer& writer) : writer_(&writer) {}

  /// Takes no lock for a text that this thread has given lately. Entries are never freed.
  const Entry& intern(std::string_view text);
  /// For the names of kernels, files and functions, which no name of a range may crowd out.
  std::uint32_t id_of_code(std::string_view text);

 private:
  const Entry& add(std::string_view text);

  Writer* writer_;
  std::mutex mutex_;
  std::deque<Entry> entries_;
  std::unordered_map<std::string_view, const Entry*> by_text_;
  std::size_t bytes_ = 0;
};

}  // namespace stoker::recorder
