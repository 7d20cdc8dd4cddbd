#pragma once

#include "model/rank.h"
#include "wire/loop_records.h"

namespace stoker::import {

/// Applies a setting of the process, of a loader or of a site. Unknown keys are passed over.
void apply_attribute(const wire::Attribute& attribute, Rank& rank);

}  // namespace stoker::import
