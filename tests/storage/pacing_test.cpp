#include <catch2/catch_test_macros.hpp>

#include "storage/feeding.h"
#include "storage/stage/governor.h"
#include "storage/stage/journal.h"

namespace stoker::storage {
namespace {

using namespace std::chrono_literals;

TEST_CASE("too few readers are told from a slow device") {
  const std::vector<Reading> curve{{1, 100}, {2, 190}, {4, 380}, {8, 400}};
  CHECK(enough_of(curve).readers == 4);
  const Feeding few = feeding_of(curve, {.bytes_per_second = 200}, 1, 1);
  CHECK(few.limit == Limit::kReaders);
  CHECK(few.readers_needed == 2);
  CHECK(few.utilization == 0.5);
  CHECK(few.gpus_fed == 2);
  CHECK(feeding_of(curve, {.bytes_per_second = 200}, 2, 4).limit == Limit::kNone);
  CHECK(feeding_of(curve, {.bytes_per_second = 200}, 3, 1).limit == Limit::kDevice);
}

TEST_CASE(
    "a protected copy stays near the rate that begins to hurt, and speeds up when none does") {
  analysis::Progress job{.data_share = 0.1};
  Governor governor{job, 1000e6};
  const auto mean_rate = [&](double hurts_from) {
    double sum = 0;
    for (int second = 0; second < 100; ++second) {
      sum += governor.rate();
      job.last_step += 1s;
      job.data_wait += governor.rate() > hurts_from ? 400ms : 100ms;
      governor.take(job, governor.rate());
    }
    return sum / 100;
  };
  const double held = mean_rate(200e6);
  CHECK((held > 100e6 && held < 200e6));
  CHECK(mean_rate(2000e6) > 800e6);
}

TEST_CASE("journals are hashed as FNV-1a's own examples are") {
  CHECK(stable_hash("foobar") == 0x85944171f73967e8);
}

}  // namespace
}  // namespace stoker::storage
