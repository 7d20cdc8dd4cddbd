#pragma once

// Whether a changed job is still the same training.

#include <optional>
#include <string>
#include <vector>

#include "changes/recipe.h"
#include "tune/evidence.h"

namespace stoker::tune {

struct Proof {
  std::optional<std::string> fault;  ///< Why it is not.
  bool same_loss = false;            ///< To the bit, in every step that both took.
  bool draws_differ = false;         ///< The data set's own random numbers are others.
  std::vector<std::string> notes;
};

/// What the loss has to be.
enum class Demand : std::uint8_t {
  kBits,         ///< Equal to the bit.
  kBitsIfItCan,  ///< That, unless the job does not repeat itself or its random draws differ.
  kWithinSpread,
  kFalling,  ///< Another batch size is another optimisation.
};

Demand demand_for(const changes::Settings& settings, changes::Level allowed);

/// `reference` and `again` are two runs without the change, which show what differs anyway.
Proof prove(const Evidence& reference, const Evidence& again, const Evidence& changed,
            Demand demand);

}  // namespace stoker::tune
