#include "support/findings.h"
#include "support/gpu_job.h"

namespace stoker::testing {
namespace {

TEST_CASE("plan: a fix that is worth nothing today follows the one that uncovers it") {
  const auto run = repeat(6, [](GpuJob& job) {
                     job.launch("ampere_sgemm", 60ms).fetch(100ms).sync();
                   }).analyse();
  const diagnose::Diagnosis diagnosis = diagnose::diagnose(run);
  REQUIRE(diagnosis.findings.size() == 1);
  REQUIRE(diagnosis.plan.size() == 2);
  CHECK(diagnosis.hidden > 0);
  CHECK(diagnose::diagnose(run, {.all = true}).findings.size() == 1 + diagnosis.hidden);

  CHECK(diagnosis.plan[0].id == "data-wait");
  CHECK(diagnosis.plan[0].so_far.speedup == about(100.0 / 60));
  CHECK(diagnosis.plan[0].so_far.left.activity == replay::Activity::kKernels);
  // Four workers at 110 ms a batch are then slower than the products.
  CHECK(diagnosis.plan[1].id == "fp32-math");
  CHECK(diagnosis.plan[1].so_far.speedup == about(100 / 27.5));
  CHECK(diagnosis.plan[1].so_far.left.activity == replay::Activity::kData);
}

TEST_CASE("one cause once: what overlap would hide of a stall counts for the stall") {
  const auto run =
      repeat(6, [](GpuJob& job) { job.fetch(40ms).launches(2, "gemm", 30ms).sync(); }).analyse();
  const diagnose::Diagnosis diagnosis = diagnose::diagnose(run);
  CHECK(diagnosis.findings.at(0).id == "data-wait");
  const replay::Prediction deferring = diagnosis.findings.at(1).predicted.value();
  // With workers, only receiving the batch is left to hide.
  CHECK(deferring.speedup == about(100.0 / 98));
  CHECK(deferring.high > 100.0 / 60);
}

}  // namespace
}  // namespace stoker::testing
