#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "import/chrome/reader.h"
#include "replay/run.h"
#include "support/testing.h"

namespace stoker::testing {

/// Writes a Kineto trace, event by event. Times count from an hour and a half after zero.
class Trace {
 public:
  static constexpr Duration kStart = 90min;
  static constexpr int kAutogradThread = 2;

  /// Later host events go to this thread, and GPU work to this stream.
  Trace& on_thread(int thread);
  Trace& on_stream(int stream);
  Trace& on_gpu(int gpu);
  /// Of 100 multiprocessors. Unless told, an A100.
  Trace& named(std::string gpu_name);

  Trace& op(std::string_view name, Duration begin, Duration end, std::string_view args = "");
  Trace& range(std::string_view name, Duration begin, Duration end);
  Trace& frame(std::string_view name, Duration begin, Duration end);
  Trace& step(Duration begin, Duration end) { return range("ProfilerStep#1", begin, end); }
  Trace& fetch(Duration begin, Duration end);
  /// GPU work that is added next belongs to this call.
  Trace& call(std::string_view name, Duration begin, Duration end);
  /// A launch of 10 us that ends at `end`.
  Trace& launch(Duration end) { return call("cudaLaunchKernel", end - 10us, end); }
  Trace& kernel(std::string_view name, Duration begin, Duration end, std::string_view args = "");
  Trace& copy(std::string_view name, Duration begin, Duration end, int bytes = 0);
  /// A kernel whose launch ends just as it begins.
  Trace& run(std::string_view name, Duration begin, Duration end, std::string_view args = "") {
    return launch(begin).kernel(name, begin, end, args);
  }
  Trace& raw(std::string event);
  /// As when the profiler leaves calls out.
  Trace& skip_ids(int count);

  std::vector<std::string>& events() { return events_; }
  [[nodiscard]] std::string json() const;
  [[nodiscard]] replay::ReplayedRun analyse(const analysis::Request& request = {}) const;

 private:
  Trace& add(std::string_view category, std::string_view name, int thread, Interval time,
             std::string_view args);
  Trace& add_gpu(std::string_view category, std::string_view name, Interval time,
                 std::string_view args);

  std::vector<std::string> events_;
  int thread_ = 1;
  int stream_ = 7;
  int gpu_ = 0;
  int correlation_ = 0;
  std::string gpu_name_ = "NVIDIA A100-SXM4-40GB";
};

/// Each text is one rank's file. `amend` adds what only a recording would have.
replay::ReplayedRun analyse_texts(const std::vector<std::string>& texts,
                                  const analysis::Request& request = {},
                                  const import::ReadOptions& options = {},
                                  const std::function<void(Rank&)>& amend = {});

const analysis::GpuLedger& only_gpu(const analysis::AnalysedRun& run);
bool warns(const analysis::AnalysedRun& run, std::string_view id);

}  // namespace stoker::testing
