#pragma once

#include <string>
#include <utility>
#include <vector>

namespace stoker::report {

/// One finding's section of docs/findings.md, as plain text.
struct ManualEntry {
  std::string id;
  std::string cause;
  /// "Found", "Predicted", "Fix" and "Risk". A part may have several lines.
  std::vector<std::pair<std::string, std::string>> parts;
};

std::vector<ManualEntry> manual();

}  // namespace stoker::report
