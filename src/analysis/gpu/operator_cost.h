#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/thread.h"

namespace stoker::analysis {

/// The least that one call of an operator has to do, by its inputs' shapes.
struct OperatorCost {
  double flops = 0;             ///< A multiply and an add are two.
  std::optional<double> bytes;  ///< Each input read once and the output written once.
  std::optional<std::string_view> precision;
  std::string shapes;  ///< "[8,4] [4,2]".
};

/// Whether `cost_of` knows this operator. No such operator does its work through another.
bool has_cost_model(std::string_view name);

/// Nothing if the inputs are not what the operator takes, or lack what its cost depends on.
std::optional<OperatorCost> cost_of(std::string_view name, const OperatorInputs& inputs);

}  // namespace stoker::analysis
