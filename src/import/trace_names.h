#pragma once

// What the names in a trace say about the training loop.

#include <cstdint>
#include <optional>
#include <string_view>

#include "model/phase.h"

namespace stoker::import {

enum class Role : std::uint8_t {
  kNone,
  kStepMarker,
  kFetch,
  kFetchFromWorkers,
  kLoaderStart,
  kForward,
  kBackward,
  kUpdate,
  kZeroGrad,
  kCollective,
  kSave,
  kCollect,
  kExplicitCollect,
};

Role role_of_operator(std::string_view name);
Role role_of_annotation(std::string_view name);
Role role_of_frame(std::string_view name);

/// Old traces file annotations among the operators.
bool is_pytorch_annotation(std::string_view name);

}  // namespace stoker::import
