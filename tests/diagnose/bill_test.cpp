#include "base/error.h"
#include "support/findings.h"
#include "support/gpu_job.h"

namespace stoker::testing {
namespace {

TEST_CASE("bill: an hour's price over the run, its idle time and its samples") {
  const auto run = repeat(36, [](GpuJob& job) {
                     job.launch("gemm", 75s).sync().code("a.py(1): f", 25s);
                   }).analyse([](Rank& rank) {
    rank.world_size = 8;
    for (int step = 1; step <= 36; ++step)
      rank.declared_steps.push_back({rank.step_markers[step - 1].end, 1000});
    add_reading(rank, "power", 300);
  });
  const diagnose::Bill bill = diagnose::make_bill(run, {2.5}, 1.25);
  CHECK(bill.devices == 8);
  CHECK(bill.total == about(20));
  CHECK(bill.idle.value() == Catch::Approx{5}.epsilon(0.04));
  CHECK(bill.saved_by_plan.value() == about(4));
  // 288,000 samples an hour over all eight.
  CHECK(bill.per_million_samples.value() == about(20 / 0.288));
  CHECK(diagnose::energy_of(run).value().joules_per_sample.value() == about(30));
}

TEST_CASE("bill: no energy where power was not recorded") {
  CHECK_FALSE(diagnose::energy_of(
      repeat(3, [](GpuJob& job) { job.launch("gemm", 1ms).sync(); }).analyse()));
}

TEST_CASE("bill: prices as people type them") {
  for (const char* text : {"2.5", "$2.50", "2,50 EUR", " 2.50/h", "€2,5"})
    CHECK(diagnose::parse_price(text).amount == 2.5);
  CHECK(diagnose::parse_price("1,200.5").amount == 1200.5);
  CHECK(diagnose::parse_price("2,50 EUR").currency == "EUR");
  for (const char* text : {"", "free", "-2", "1,200", "1.2.3", "2/day", "1e9", "nan"})
    CHECK_THROWS_AS(diagnose::parse_price(text), Error);
}

}  // namespace
}  // namespace stoker::testing
