#include "support/trace.h"

#include <fmt/format.h>

#include <algorithm>

#include "import/json_trace.h"

namespace stoker::testing {
namespace {

std::string microseconds(Duration time) {
  return fmt::format("{}.{:03}", time.count() / 1000, time.count() % 1000);
}

}  // namespace

Trace& Trace::on_thread(int thread) {
  thread_ = thread;
  return *this;
}

Trace& Trace::on_stream(int stream) {
  stream_ = stream;
  return *this;
}

Trace& Trace::on_gpu(int gpu) {
  gpu_ = gpu;
  return *this;
}

Trace& Trace::named(std::string gpu_name) {
  gpu_name_ = std::move(gpu_name);
  return *this;
}

Trace& Trace::skip_ids(int count) {
  correlation_ += count;
  return *this;
}

Trace& Trace::raw(std::string event) {
  events_.push_back(std::move(event));
  return *this;
}

Trace& Trace::add(std::string_view category, std::string_view name, int thread, Interval time,
                  std::string_view args) {
  return raw(fmt::format(
      R"({{"ph": "X", "cat": "{}", "name": "{}", "pid": 1, "tid": {}, "ts": {}, "dur": {}, "args": {{{}}}}})",
      category, name, thread, microseconds(kStart + time.begin.time_since_epoch()),
      microseconds(time.length()), args));
}

Trace& Trace::add_gpu(std::string_view category, std::string_view name, Interval time,
                      std::string_view args) {
  return add(category, name, stream_, time,
             fmt::format(R"("device": {}, "stream": {}, "correlation": {}{}{})", gpu_, stream_,
                         correlation_, args.empty() ? "" : ", ", args));
}

Trace& Trace::op(std::string_view name, Duration begin, Duration end, std::string_view args) {
  return add("cpu_op", name, thread_, between(begin, end), args);
}

Trace& Trace::range(std::string_view name, Duration begin, Duration end) {
  return add("user_annotation", name, thread_, between(begin, end), "");
}

Trace& Trace::frame(std::string_view name, Duration begin, Duration end) {
  return add("python_function", name, thread_, between(begin, end), "");
}

Trace& Trace::fetch(Duration begin, Duration end) {
  return range("enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__", begin, end);
}

Trace& Trace::call(std::string_view name, Duration begin, Duration end) {
  return add("cuda_runtime", name, thread_, between(begin, end),
             fmt::format(R"("correlation": {})", ++correlation_));
}

Trace& Trace::kernel(std::string_view name, Duration begin, Duration end, std::string_view args) {
  return add_gpu("kernel", name, between(begin, end), args);
}

Trace& Trace::copy(std::string_view name, Duration begin, Duration end, int bytes) {
  return add_gpu("gpu_memcpy", name, between(begin, end), fmt::format(R"("bytes": {})", bytes));
}

std::string Trace::json() const {
  std::string text = R"({"deviceProperties": [{"id": 0, "numSms": 100, "name": ")" + gpu_name_ +
                     R"("}], "traceEvents": [)";
  for (const std::string& event : events_)
    text.append(&event == events_.data() ? "\n" : ",\n").append(event);
  return text + "\n], \"traceName\": \"trace.json\"}";
}

replay::ReplayedRun Trace::analyse(const analysis::Request& request) const {
  return analyse_texts({json()}, request);
}

replay::ReplayedRun analyse_texts(const std::vector<std::string>& texts,
                                  const analysis::Request& request,
                                  const import::ReadOptions& options,
                                  const std::function<void(Rank&)>& amend) {
  replay::RunReplayer analyser{request};
  Source source;
  int number = 0;
  for (const std::string& text : texts) {
    import::ByteStream stream{"trace.json", text};
    for (Rank& rank : import::read_json_trace(stream, number++, options, source)) {
      if (amend) amend(rank);
      analyser.add(rank);
    }
  }
  return std::move(analyser).finish(source);
}

const analysis::GpuLedger& only_gpu(const analysis::AnalysedRun& run) {
  return run.ranks.at(0).gpus.at(0).ledger.value();
}

bool warns(const analysis::AnalysedRun& run, std::string_view id) {
  return std::ranges::count(run.source.warnings, id, &Warning::id) > 0;
}

}  // namespace stoker::testing
