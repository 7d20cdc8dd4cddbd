#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "monitor/watch.h"
#include "report/terminal/style.h"

namespace stoker::report {

/// What `stoker top` shows.
class TopView {
 public:
  void add(monitor::Snapshot snapshot);

  /// None is wider than the style. With `style.rows`, they are made to fit as far as can be.
  [[nodiscard]] std::vector<std::string> lines(const Style& style) const;

  /// Utilization, the latest last.
  using Past = std::deque<std::optional<double>>;

 private:
  monitor::Snapshot snapshot_;
  std::map<unsigned, Past> past_;
};

}  // namespace stoker::report
