// Run under `stoker run`: prints the nanoseconds of one NVTX call, as the median of many bursts.

#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <thread>

int main() {
  using Clock = std::chrono::steady_clock;
  constexpr int kRanges = 2000;
  std::array<double, 101> bursts{};
  for (double& nanoseconds : bursts) {
    const Clock::time_point start = Clock::now();
    for (int i = 0; i < kRanges; ++i) {
      nvtxRangePushA(i % 2 == 0 ? "attention" : "feed-forward");
      nvtxRangePop();
    }
    nanoseconds =
        std::chrono::duration<double, std::nano>(Clock::now() - start).count() / (2 * kRanges);
    std::this_thread::sleep_for(std::chrono::milliseconds{20});  // So that none is dropped.
  }
  std::ranges::sort(bursts);
  std::printf("%.0f\n", bursts[bursts.size() / 2]);
}
