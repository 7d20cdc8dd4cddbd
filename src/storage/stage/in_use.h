#pragma once

#include "storage/listing.h"

namespace stoker::storage {

/// Whether another process that we can see holds the folder or opens its files. It may take 1.5 s.
bool is_in_use(const Listing& listing);

}  // namespace stoker::storage
