#include "support/gpu_job.h"
#include "support/testing.h"
#include "timeline/critical_path.h"
#include "timeline/levels.h"

namespace stoker::timeline {
namespace {

using namespace std::chrono_literals;

TEST_CASE("critical path: it crosses to the GPU at a launch and back at a wait") {
  testing::GpuJob job;
  for (int step = 0; step < 4; ++step)
    job.fetch(40ms)
        .launch("gemm", 30ms)
        .launch("gemm", 30ms)
        .code("train.py(9): log", 5ms)
        .sync()
        .end_step();

  std::map<std::string_view, Duration> spent;
  std::ignore = job.analyse([&](Rank& rank) {
    const std::vector<PathPart> path = critical_path(analysis::AnalysedRank{rank, {}});
    for (std::size_t i = 0; i < path.size(); ++i) {
      spent[path[i].tone] += path[i].time.length();
      if (i > 0) CHECK(path[i].time.begin == path[i - 1].time.end);
    }
  });

  CHECK(spent["data"] == 160ms);
  CHECK(spent["compute"] == 240ms);
  CHECK(spent["other"] < 1ms);  // The logging ran beside the kernels.
}

TEST_CASE("levels: each holds every item once, in blocks no longer than its resolution") {
  const std::vector<Label> labels{{"long", "data"}, {"short", "compute"}};
  Row row;
  for (int i = 0; i < 30'000; ++i) {
    const Duration at = 10us * i;
    // The short ones have more of the time.
    row.push_back(i % 4 == 0 ? Item{testing::between(at, at + 5us), 0}
                             : Item{testing::between(at, at + 3us), 1});
  }

  const std::vector<Level> levels = levels_of(row, labels);

  REQUIRE(levels.size() >= 2);
  for (const Level& level : levels) {
    std::size_t first = 0;
    Duration busy{};
    Duration longest{};
    for (const Block& block : level.blocks) {
      longest = std::max(longest, row[first + block.count - 1].time.end - row[first].time.begin);
      first += block.count;
      busy += block.busy;
    }
    CHECK(longest <= level.resolution);
    CHECK(first == row.size());
    CHECK(busy == 105ms);
  }
  CHECK(row[levels.back().blocks.front().dominant].label == 1);
}

}  // namespace
}  // namespace stoker::timeline
