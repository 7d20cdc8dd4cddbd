#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "wire/records.h"

namespace stoker::wire {

using RecordSink = std::function<void(const Record&)>;

/// Turns an event file's bytes into records as they arrive, so it also follows a growing file.
class Decoder {
 public:
  /// `name` is what errors call the file.
  explicit Decoder(std::string name) : name_(std::move(name)) {}

  /// Hands over the records of every chunk that is now whole. Throws `Error` if this is not an
  /// event file, or one of a later format.
  void feed(std::string_view bytes, const RecordSink& sink);

  /// No more bytes will come: looks for whole chunks behind one that claims to be unfinished.
  void finish(const RecordSink& sink);

  /// Stretches of the file that failed their check and were passed over.
  [[nodiscard]] std::size_t damaged_stretches() const { return damaged_stretches_; }

 private:
  void check_header() const;
  void read_chunks(const RecordSink& sink, bool at_end);

  std::string name_;
  std::string pending_;
  bool past_header_ = false;
  bool in_damage_ = false;
  std::size_t damaged_stretches_ = 0;
};

/// Reads an event file from where the last call stopped.
class EventFile {
 public:
  explicit EventFile(std::filesystem::path path)
      : path_(std::move(path)), decoder_(path_.string()) {}

  void read_new(const RecordSink& sink);
  /// For a file that is not followed further.
  void read_rest(const RecordSink& sink) {
    read_new(sink);
    decoder_.finish(sink);
  }
  Decoder& decoder() { return decoder_; }

 private:
  std::filesystem::path path_;
  Decoder decoder_;
  std::streamoff offset_ = 0;
};

}  // namespace stoker::wire
