#include "support/gpu_job.h"

#include <fmt/format.h>

namespace stoker::testing {

GpuJob& GpuJob::launch(std::string_view kernel, Duration length, Duration host,
                       std::string_view args) {
  const Duration began = host_;
  host_ += host;
  const Duration called = host_ - 2us;
  if (queued_.size() == 1024) {
    host_ = std::max(host_, queued_.front());
    queued_.pop_front();
  }
  const Duration start = std::max(host_, free_[stream_]);
  queued_.push_back(free_[stream_] = start + length);
  trace.op("aten::mm", began, host_)
      .call("cudaLaunchKernel", called, host_)
      .kernel(kernel, start, start + length, args);
  return *this;
}

GpuJob& GpuJob::launches(int count, std::string_view kernel, Duration length, Duration host) {
  for (int i = 0; i < count; ++i) launch(kernel, length, host);
  return *this;
}

GpuJob& GpuJob::in_operator(std::string_view name, std::string_view args,
                            const std::function<void()>& inside) {
  const Duration began = std::exchange(host_, host_ + 1us);
  inside();
  trace.op(name, began, host_ += 1us, args);
  return *this;
}

GpuJob& GpuJob::in_range(std::string_view name, const std::function<void()>& inside) {
  const Duration began = host_;
  inside();
  trace.range(name, began, host_);
  return *this;
}

GpuJob& GpuJob::on_stream(int stream) {
  trace.on_stream(stream_ = stream);
  return *this;
}

GpuJob& GpuJob::wait_for_stream(int other) {
  free_[stream_] = std::max(free_[stream_], free_[other]);
  return call("cudaStreamWaitEvent", 1us);
}

GpuJob& GpuJob::sync() {
  const Duration began = std::exchange(host_, std::max(host_, free_[stream_]) + 1us);
  trace.frame("train.py(5): read_loss", began, host_)
      .op("aten::item", began, host_)
      .call("cudaStreamSynchronize", began, host_);
  return *this;
}

GpuJob& GpuJob::upload(std::string_view memory, int bytes, Duration length) {
  const Duration began = host_;
  const Duration start = std::max(host_ + 10us, free_[stream_]);
  host_ = free_[stream_] = start + length;
  trace.call("cudaMemcpyAsync", began, memory == "Pageable" ? host_ : began + 10us)
      .copy(fmt::format("Memcpy HtoD ({} -> Device)", memory), start, host_, bytes)
      .call("cudaStreamSynchronize", memory == "Pageable" ? host_ : began + 10us, host_ + 1us)
      .op("aten::to", began, host_ + 1us);
  host_ += 1us;
  return *this;
}

GpuJob& GpuJob::call(std::string_view name, Duration length) {
  trace.call(name, host_, host_ + length);
  host_ += length;
  return *this;
}

GpuJob& GpuJob::fetch(Duration length) {
  trace.fetch(host_, host_ + length);
  host_ += length;
  return *this;
}

GpuJob& GpuJob::code(std::string_view frame, Duration length) {
  trace.frame(frame, host_, host_ + length);
  host_ += length;
  return *this;
}

GpuJob& GpuJob::end_step() {
  trace.step(std::exchange(step_began_, host_), host_);
  return *this;
}

GpuJob repeat(int steps, const std::function<void(GpuJob&)>& step) {
  GpuJob job;
  for (int i = 0; i < steps; ++i) {
    step(job);
    job.end_step();
  }
  return job;
}

replay::ReplayedRun half_in(std::string_view kernel, std::string gpu) {
  GpuJob steps =
      repeat(4, [&](GpuJob& job) { job.launch(kernel, 10ms).launch("other", 10ms).sync(); });
  steps.trace.named(std::move(gpu));
  return steps.analyse();
}

void add_reading(Rank& rank, std::string name, double value) {
  const Instant at = rank.gpus.at(0).ops.back().time.begin;
  rank.counters.push_back({std::move(name), "", rank.gpus.at(0).index, {{at, value}}, true});
}

}  // namespace stoker::testing
