#include "inject/python/sampler.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <random>
#include <ranges>

#include "base/quiet_thread.h"
#include "inject/python/main_thread.h"
#include "inject/recorder/phases.h"

namespace stoker::recorder {
namespace {

// A hundred samples a second at first, and then ever fewer: about 100,000 a thread in a week.
constexpr std::int64_t kShortestPeriodNs = kSecondNs / 100;
constexpr std::int64_t kAgeOverPeriod = 10'000;
// Where waking and reading are dear, sampling slows down to take no more of a core than these
// fractions. The first holds until there are enough samples for a short run.
constexpr std::int64_t kFirstPeriodOverCost = 150;
constexpr std::int64_t kPeriodOverCost = 400;
constexpr std::int64_t kFirstSamples = 1000;
// A stack that took longer to read is not that of the time that it would be given.
constexpr std::int64_t kLongestReadNs = 1'000'000;

constexpr std::size_t kMostThreads = 4;
constexpr std::size_t kMostWorkers = 256;
constexpr std::size_t kMostFrames = 100'000;
// A worker that has failed this often in a row has ended, or may not be read.
constexpr int kMostFailures = 8;
// A spawned worker shows its thread only after it has imported PyTorch, which can take minutes.
constexpr std::int64_t kLookPeriodNs = kSecondNs / 2;
constexpr int kMostLooks = 400;

std::atomic<Sampler*> sampler{nullptr};
pthread_key_t thread_end;

}  // namespace

Sampler::Sampler(Recorder& recorder, const Layout& layout)
    : recorder_(&recorder), layout_(&layout), own_(getpid(), layout, recorder.names) {}

bool Sampler::start(Recorder& recorder, int minor_version, Address thread_state,
                    SourceLine expected) {
  std::unique_ptr<Sampler> made{new Sampler{recorder, layout_of(minor_version)}};
  std::vector<SourceLine> lines;
  if (!made->own_.read(thread_state, now_ns(), lines) || lines.front() != expected) return false;
  if (pthread_key_create(&thread_end, forget_this_thread) != 0) return false;
  start_quiet_thread("stoker-sampler", [self = made.get()] { self->run(); }).detach();
  sampler.store(made.release());
  return true;
}

Sampler* Sampler::running() {
  Sampler* const found = sampler.load();
  return found != nullptr && found->recorder_ == current() ? found : nullptr;
}

void Sampler::watch_this_thread(Address thread_state) {
  if (pthread_getspecific(thread_end) == this) return;
  pthread_setspecific(thread_end, this);
  const std::scoped_lock lock{watched_mutex_};
  if (threads_.size() < kMostThreads) threads_[thread_id()] = thread_state;
}

void Sampler::forget_this_thread(void* /*sampler*/) {
  if (Sampler* const self = running()) {
    const std::scoped_lock lock{self->watched_mutex_};
    self->threads_.erase(thread_id());
  }
}

void Sampler::watch_worker(const wire::Worker& worker) {
  const std::scoped_lock lock{watched_mutex_};
  if (new_workers_.size() < kMostWorkers) new_workers_.push_back(worker);
}

/// Past the limit, a new line counts as the innermost of its callers that is known.
std::uint32_t Sampler::frame_of(std::span<const SourceLine> lines) {
  std::uint32_t caller = 0;
  for (const auto& [file, function, line] : std::views::reverse(lines)) {
    const std::tuple key{caller, file, function, line};
    auto frame = frames_.find(key);
    if (frame == frames_.end()) {
      if (frames_.size() == kMostFrames) break;
      frame = frames_.emplace(key, frames_.size() + 1).first;
      recorder_->writer.add(wire::Frame{frame->second, caller, file, function, line});
    }
    caller = frame->second;
  }
  return caller;
}

std::uint32_t Sampler::frame_here(Address thread_state) {
  std::vector<SourceLine> lines;
  const std::scoped_lock lock{reading_mutex_};
  return own_.read(thread_state, now_ns(), lines) ? frame_of(lines) : 0;
}

void Sampler::sample_threads(std::int64_t weight_ns) {
  std::unique_lock watched{watched_mutex_};
  const std::map<std::uint32_t, Address> threads = threads_;
  watched.unlock();
  for (const auto& [thread, state] : threads) {
    const std::int64_t at_ns = now_ns();
    if (const std::uint32_t frame = frame_here(state);
        frame != 0 && now_ns() - at_ns < kLongestReadNs)
      recorder_->writer.add(wire::StackSample{thread, 0, frame, at_ns, weight_ns});
  }
}

/// One each time, which stands for them all.
void Sampler::sample_worker(std::int64_t at_ns, std::int64_t weight_ns) {
  std::unique_lock watched{watched_mutex_};
  const std::vector<wire::Worker> started = std::exchange(new_workers_, {});
  watched.unlock();
  for (const wire::Worker& one : started) {
    if (one.index == 0)
      std::erase_if(workers_, [&](const Worker& old) { return old.identity.loader == one.loader; });
    if (workers_.size() < kMostWorkers) workers_.push_back({one});
  }
  std::erase_if(workers_, [](const Worker& worker) { return worker.failures > kMostFailures; });
  if (workers_.empty()) return;

  Worker& worker = workers_[next_worker_++ % workers_.size()];
  const auto pid = static_cast<pid_t>(worker.identity.pid);
  if (!worker.reader)
    worker.reader = std::make_unique<StackReader>(pid, *layout_, recorder_->names);
  if (worker.thread_state == 0) {
    if (at_ns < worker.look_again_ns) return;
    worker.thread_state = main_thread_of(pid, worker.reader->memory()).value_or(0);
    worker.look_again_ns = at_ns + kLookPeriodNs;
    if (++worker.looks > kMostLooks || kill(pid, 0) != 0) worker.failures = kMostFailures + 1;
    return;
  }
  std::vector<SourceLine> lines;
  if (!worker.reader->read(worker.thread_state, at_ns, lines)) {
    ++worker.failures;
    return;
  }
  worker.failures = 0;
  const std::scoped_lock lock{reading_mutex_};
  recorder_->writer.add(wire::StackSample{worker.identity.pid, worker.identity.loader,
                                          frame_of(lines), at_ns,
                                          weight_ns * std::ssize(workers_)});
}

void Sampler::run() {
  const std::int64_t started_ns = now_ns();
  // Pauses vary, so that they cannot fall in step with the loop.
  std::minstd_rand random{static_cast<std::uint32_t>(started_ns)};
  std::int64_t period_ns = kShortestPeriodNs;
  for (std::int64_t count = 1; current() == recorder_; ++count) {
    std::uniform_int_distribution<std::int64_t> pause{period_ns / 2, period_ns * 3 / 2};
    std::this_thread::sleep_for(std::chrono::nanoseconds{pause(random)});
    const std::int64_t at_ns = now_ns();
    // The compiler's deep stacks would use the frames up, and its time is known without them.
    if (!is_compiling()) sample_threads(period_ns);
    sample_worker(at_ns, period_ns);
    if (count % 64 != 0) continue;
    const std::int64_t cost_ns = read_clock(CLOCK_THREAD_CPUTIME_ID) / count;
    period_ns =
        std::max({kShortestPeriodNs, (at_ns - started_ns) / kAgeOverPeriod,
                  cost_ns * (count < kFirstSamples ? kFirstPeriodOverCost : kPeriodOverCost)});
  }
}

}  // namespace stoker::recorder
