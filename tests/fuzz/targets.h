#pragma once

#include <string_view>

namespace stoker::testing {

// Each takes any bytes through a reader, the whole analysis and the reports. It returns false if a
// ledger does not add up. Refusing the input is fine.

bool survives_trace(std::string_view bytes);
bool survives_nsys(std::string_view bytes);
/// Takes the bytes both as an event file and as the payload of a chunk with a sound checksum.
bool survives_recording(std::string_view bytes);

}  // namespace stoker::testing
