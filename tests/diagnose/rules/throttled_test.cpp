#include "support/findings.h"
#include "support/gpu_job.h"

namespace stoker::testing {
namespace {

std::optional<diagnose::Finding> at_clock(double megahertz, const std::string& cap,
                                          double limit_watts) {
  return shown("throttled", repeat(4, [](GpuJob& job) {
                              job.launch("gemm", 10ms).sync();
                            }).analyse([&](Rank& rank) {
    for (const auto& [name, value] : std::map<std::string, double>{{cap, 100},
                                                                   {"SM clock", megahertz},
                                                                   {"highest SM clock", 2000},
                                                                   {"power limit", limit_watts},
                                                                   {"highest power limit", 400}})
      add_reading(rank, name, value);
  }));
}

TEST_CASE("throttled: cooling gives the whole clock back, and a higher limit a part") {
  CHECK(gain(at_clock(1000, "throttled by heat", 400).value()) == about(std::pow(2, 0.85)));
  const diagnose::Finding capped = at_clock(1000, "throttled by power", 256).value();
  CHECK(gain(capped) == about(std::pow(1.25, 0.85)));
  CHECK(spelled(capped.fix).ends_with("nvidia-smi -pl 400"));
}

TEST_CASE(
    "throttled: quiet about a GPU that works flat out at its highest limit, and a low clock with "
    "no cap") {
  CHECK_FALSE(at_clock(1700, "throttled by power", 400));
  CHECK_FALSE(at_clock(1000, "utilization", 256));
}

}  // namespace
}  // namespace stoker::testing
