#pragma once

// What `stoker submit` tells the library that holds a job to its share.

namespace stoker {

/// Bytes or, up to 1, a fraction of the GPU's memory.
inline constexpr const char* kFenceLimitVariable = "STOKER_MEMORY_LIMIT";
/// A file in which the job's processes keep their sum.
inline constexpr const char* kFenceLedgerVariable = "STOKER_MEMORY_LEDGER";

}  // namespace stoker
