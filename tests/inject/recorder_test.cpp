#include <thread>

#include "inject/recorder/event_queue.h"
#include "inject/recorder/writer.h"
#include "support/testing.h"
#include "wire/decoder.h"
#include "wire/folder.h"

namespace stoker::testing {
namespace {

TEST_CASE("a full queue refuses events until one is taken") {
  recorder::EventQueue<int> queue{2};
  CHECK((queue.push(1) && queue.push(2)));
  CHECK_FALSE(queue.push(3));
  CHECK(queue.pop() == 1);
  CHECK(queue.push(4));
  CHECK(queue.pop() == 2);
  CHECK(queue.pop() == 4);
  CHECK_FALSE(queue.pop());
}

TEST_CASE("every phase from many threads is written once or counted as dropped") {
  constexpr std::uint32_t kThreads = 4;
  constexpr std::uint64_t kEach = 20'000;
  const TemporaryFolder folder;
  {
    recorder::Writer writer{folder.path(), true};
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    for (std::uint32_t thread = 0; thread < kThreads; ++thread) {
      threads.emplace_back([&writer, thread] {
        for (std::uint64_t i = 1; i <= kEach; ++i)
          writer.add_phase({.thread = thread, .quantity = i});
      });
    }
  }
  std::array<std::uint64_t, kThreads> latest{};
  std::uint64_t accounted = 0;
  bool in_order = true;
  bool ended = false;
  wire::EventFile{wire::event_files(folder.path()).at(0)}.read_new([&](const wire::Record& record) {
    if (const auto* phase = std::get_if<wire::Phase>(&record)) {
      in_order =
          in_order && std::exchange(latest.at(phase->thread), phase->quantity) < phase->quantity;
      ++accounted;
    }
    if (const auto* dropped = std::get_if<wire::Dropped>(&record)) accounted += dropped->count;
    ended = std::holds_alternative<wire::End>(record);
  });
  CHECK(accounted == kThreads * kEach);
  CHECK(in_order);
  CHECK(ended);
}

TEST_CASE("a second file of the same process id leaves the first alone") {
  const TemporaryFolder folder;
  recorder::Writer{folder.path(), false}.close();
  recorder::Writer{folder.path(), false}.close();
  CHECK(wire::event_files(folder.path()).size() == 2);
}

}  // namespace
}  // namespace stoker::testing
