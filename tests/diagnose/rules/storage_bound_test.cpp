#include "support/findings.h"
#include "support/loop.h"

namespace stoker::testing {
namespace {

/// Each step loads for 60 ms, of which `computing` on a core, and trains for 20 ms.
replay::ReplayedRun loading(Duration computing, double disk_bytes, double io_wait_percent,
                            std::optional<double> at_first = {}) {
  Loop loop;
  for (int step = 0; step < 20; ++step) loop.fetch(60ms, computing).train(20ms);
  return loop.sampled("job CPU", 40)
      .sampled("job read from disk", disk_bytes, at_first)
      .sampled("host io pressure", io_wait_percent)
      .analyse();
}

TEST_CASE("storage-bound: the wait for the disk goes, and the decoding stays") {
  const diagnose::Finding finding = shown("storage-bound", loading(15ms, 50e6, 30)).value();
  CHECK(finding.where.at(0).line == Loop::kLoaderLine);
  // Up to half of the computing is the kernel's work on the reads.
  CHECK(gain(finding) > 80.0 / 35);
  CHECK(gain(finding) < 80.0 / 27.5);
}

TEST_CASE("storage-bound: quiet where the loader decodes, or waits for something else") {
  CHECK_FALSE(shown("storage-bound", loading(55ms, 50e6, 5)));
  CHECK_FALSE(shown("storage-bound", loading(15ms, 0, 0)));
  CHECK_FALSE(shown("storage-bound", loading(15ms, 50e6, 2)));
  CHECK_FALSE(shown("storage-bound", loading(15ms, 0, 60, 50e6)));
  CHECK(shown("data-wait", loading(55ms, 50e6, 5)));
}

}  // namespace
}  // namespace stoker::testing
