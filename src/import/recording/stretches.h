#pragma once

#include <vector>

#include "model/recorded.h"
#include "wire/loop_records.h"

namespace stoker::import {

/// Joins the recorder's stretches, of a second each, into ones of about a minute.
class StretchList {
 public:
  void add(const wire::Stretch& recorded);
  /// In order, and no two overlap.
  std::vector<Stretch> finish() &&;

 private:
  std::vector<Stretch> stretches_;
};

}  // namespace stoker::import
