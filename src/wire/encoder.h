#pragma once

#include <cstdint>
#include <string>

#include "wire/records.h"

namespace stoker::wire {

/// What an event file begins with.
std::string file_header();

/// Gathers records into chunks, each of which can be checked and read without the others.
class ChunkEncoder {
 public:
  void add(const Record& record);

  /// The records added since the last call, as whole chunks; nothing if there were none.
  std::string take_chunks();

 private:
  void end_chunk();

  std::string chunks_;
  std::string payload_;
  std::string fields_;
  std::int64_t previous_ns_ = 0;
};

}  // namespace stoker::wire
