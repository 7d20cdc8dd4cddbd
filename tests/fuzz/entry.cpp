#include <cstdint>
#include <cstdlib>

#include "fuzz/targets.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  if (!stoker::testing::STOKER_FUZZ_TARGET({reinterpret_cast<const char*>(bytes), size}))
    std::abort();
  return 0;
}
