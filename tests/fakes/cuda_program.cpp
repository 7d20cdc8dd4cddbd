// cuda_program STEPS: a CUDA program without Python, marked with every form of NVTX.

#include <nvtx3/nvToolsExt.h>

#include <cstdio>
#include <string>
#include <thread>

#include "gpu.h"

namespace {

nvtxEventAttributes_t event_named(nvtxMessageType_t type, nvtxMessageValue_t message) {
  return {.version = NVTX_VERSION,
          .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
          .messageType = type,
          .message = message};
}

}  // namespace

int main(int /*count*/, char** words) {
  nvtxMarkA("before CUDA");
  fake_init();
  fake_allocate(3000);
  fake_allocate(-1000);
  nvtxDomainHandle_t domain = nvtxDomainCreateA("solver");
  const nvtxEventAttributes_t registered = event_named(
      NVTX_MESSAGE_TYPE_REGISTERED, {.registered = nvtxDomainRegisterStringA(domain, "inner")});
  const nvtxEventAttributes_t wide =
      event_named(NVTX_MESSAGE_TYPE_UNICODE, {.unicode = L"größe 大"});

  const nvtxRangeId_t whole = nvtxRangeStartA("crosses threads");
  for (int step = 0; step < std::stoi(words[1]); ++step) {
    const int outer = nvtxRangePushA("step");
    const int own_stack = nvtxDomainRangePushEx(domain, &registered);
    const int nested = nvtxRangePushEx(&wide);
    if (step == 0) std::printf("depths %d %d %d\n", outer, own_stack, nested);
    fake_launch("_Z4axpyIfEvPT_i", 1'000'000);
    nvtxDomainRangePop(domain);
    fake_launch("reduce", 500'000);
    nvtxRangePop();
    fake_synchronize();
    nvtxRangePop();
  }
  std::thread{[whole] { nvtxRangeEnd(whole); }}.join();
  std::printf("unmatched pop %d\n", nvtxRangePop());
}
