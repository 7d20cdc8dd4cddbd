#include "monitor/follower.h"

#include "base/temporary_folder.h"
#include "inject/recorder/writer.h"
#include "support/testing.h"
#include "wire/folder.h"

namespace stoker::testing {
namespace {

/// Steps of 100 ms on thread 1, each with a fetch of 80 ms on `loading_thread`.
double data_share_with(std::uint32_t loading_thread) {
  constexpr std::int64_t kMillisecond = 1'000'000;
  const TemporaryFolder folder;
  recorder::Writer writer{folder.path(), true};
  for (std::int64_t at = kMillisecond; at < 5000 * kMillisecond; at += 100 * kMillisecond) {
    writer.add_phase({.type = wire::PhaseType::kFetch,
                      .thread = loading_thread,
                      .begin_ns = at,
                      .duration_ns = 80 * kMillisecond});
    writer.add_phase({.type = wire::PhaseType::kOptimizer,
                      .flags = wire::kEndsStep,
                      .thread = 1,
                      .begin_ns = at + (90 * kMillisecond),
                      .duration_ns = 10 * kMillisecond});
  }
  writer.close();
  monitor::Follower follower{wire::event_files(folder.path()).at(0)};
  follower.update();
  return follower.progress().value().data_share;
}

TEST_CASE("a running job waits only for the batches that its training thread fetches") {
  CHECK(std::abs(data_share_with(1) - 0.8) < 0.01);
  CHECK(data_share_with(2) == 0);
}

}  // namespace
}  // namespace stoker::testing
