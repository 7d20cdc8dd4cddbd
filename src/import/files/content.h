#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"

namespace stoker::import {

enum class Content : std::uint8_t { kEmpty, kJson, kSqlite, kNsysReport, kEventFile, kOther };

/// Tells a format from the first bytes after decompression.
Content content_of(std::string_view head);

/// The file is sound, but holds something other than a trace.
class NotATrace : public Error {
 public:
  /// `what_it_is` completes "... is not a trace: ".
  NotATrace(const std::string& name, const std::string& what_it_is)
      : Error(name + " is not a trace: " + what_it_is,
              "Give stoker a trace from torch.profiler, Nsight Systems or JAX, or a folder made by "
              "stoker run.") {}
};

}  // namespace stoker::import
