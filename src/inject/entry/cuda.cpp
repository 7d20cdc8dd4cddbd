// The entry that CUDA's driver calls inside `cuInit`, for the library in CUDA_INJECTION64_PATH.

#include "inject/cuda/tracer.h"

// NOLINTNEXTLINE(readability-identifier-naming): the name is CUDA's.
extern "C" [[gnu::visibility("default")]] int InitializeInjection() noexcept {
  using namespace stoker::recorder;
  with(open(), Tracer::start);
  return 1;
}
