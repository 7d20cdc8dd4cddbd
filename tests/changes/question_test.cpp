#include "base/error.h"
#include "support/findings.h"

namespace stoker::testing {
namespace {

using changes::Knob;

std::vector<std::tuple<Knob, double, std::string>> asked(std::string_view text) {
  std::vector<std::tuple<Knob, double, std::string>> all;
  for (const changes::Change& change : changes::parse_question(text).changes)
    all.emplace_back(change.knob, change.amount, change.text);
  return all;
}

TEST_CASE("questions: are taken as people type them") {
  const auto plain = asked("workers=8,batch=1000,precision=bf16");
  CHECK(plain.size() == 3);
  CHECK(plain.at(1) == std::tuple{Knob::kBatch, 1000.0, ""});
  CHECK(asked(" Num_Workers = 8, batch-size=1,000; dtype=torch.bfloat16,") == plain);
  CHECK(asked("workers=8 BATCH=1_000 precision='BF16'") == plain);
  CHECK(asked("batch=2.5X").at(0) == std::tuple{Knob::kBatchTimes, 2.5, ""});
  CHECK(asked("gpu=RTX4090").at(0) == std::tuple{Knob::kGpu, 0.0, "RTX 4090"});
  CHECK(asked("kernel=at::add<4, float>").at(0) ==
        std::tuple{Knob::kKernel, 2.0, "at::add<4, float>"});
  CHECK(asked("kernel=at::add:1.5x").at(0) == std::tuple{Knob::kKernel, 1.5, "at::add"});
}

TEST_CASE("questions: what means nothing is refused") {
  for (const char* text :
       {"", "workers", "workers=", "workers=-1", "workers=1.5", "workers=4,8", "workers=99999",
        "batch=0", "batch=nan", "batch=0x", "batch=4,batch=2x", "speed=2", "precision=int4",
        "kernel=a:0", "kernel=:2", "rank=x", "gpus=0"}) {
    INFO(text);
    CHECK_THROWS_AS(changes::parse_question(text), Error);
  }
}

}  // namespace
}  // namespace stoker::testing
