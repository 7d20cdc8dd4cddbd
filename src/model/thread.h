#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/string_table.h"
#include "base/time.h"
#include "model/recorded.h"

namespace stoker {

/// A named stretch of a thread's time.
struct Slice {
  Interval time;
  NameId name = 0;
  /// For a call, its correlation id. For an operator, its `OperatorInputs`, and for an annotation,
  /// the frame that it was opened from, both as names. Zero if there is none.
  std::uint32_t detail = 0;
};

/// Once sealed, each list is in `outer_first` order.
struct Thread {
  std::int64_t pid = 0;
  std::int64_t tid = 0;
  std::string name;
  std::vector<Slice> operators;    ///< The framework's.
  std::vector<Slice> annotations;  ///< `record_function`, NVTX ranges.
  std::vector<Slice> frames;       ///< Python functions.
  std::vector<Slice> calls;        ///< To the GPU's runtime or driver.
  std::vector<Slice> os_calls;
  std::vector<Phase> phases;
  std::vector<StackSample> samples;  ///< Of its Python stack, by time.
};

/// Those of `slices`, which are in `outer_first` order, that lie inside no other.
std::vector<Slice> outermost(const std::vector<Slice>& slices);

/// The place that a frame such as "train.py(41): main" names, if it is in the user's own code.
std::optional<Site> user_site_of_frame(std::string_view name);

/// What an operator was given: JSON arrays with an entry for each argument, as Kineto writes them.
struct OperatorInputs {
  std::string_view dims;
  std::string_view types;
  std::string_view values;

  /// Replaces `text` with the three in one string.
  void join_into(std::string& text) const;
  static OperatorInputs split(std::string_view text);
};

}  // namespace stoker
