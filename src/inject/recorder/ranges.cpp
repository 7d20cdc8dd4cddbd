#include "inject/recorder/ranges.h"

#include <algorithm>
#include <array>

namespace stoker::recorder {
namespace {

struct Pushed {
  const void* domain;
  std::int64_t begin_ns;
  std::uint32_t name;
  int depth;
};

/// All domains' ranges, in the order of their pushes. Those past its size are not recorded.
struct Stack {
  std::array<Pushed, 256> ranges;
  std::size_t size;
  std::size_t unrecorded;

  Pushed* top_of(const void* domain) {
    for (std::size_t i = size; i-- > 0;) {
      if (ranges[i].domain == domain) return &ranges[i];
    }
    return nullptr;
  }
};

thread_local Stack own_ranges{};

// A started range's id is its name and its start, so nothing is kept for one that never ends. The
// start is in ticks of 64 ns, which come round after 13 days.
constexpr unsigned kTickShift = 6;
constexpr unsigned kTickBits = 64 - Names::kIdBits;
constexpr std::uint64_t kTickMask = (std::uint64_t{1} << kTickBits) - 1;

std::uint64_t ticks_now() { return static_cast<std::uint64_t>(now_ns()) >> kTickShift; }

}  // namespace

int push_range(const void* domain, std::uint32_t name) {
  Stack& stack = own_ranges;
  const Pushed* const below = stack.top_of(domain);
  const int depth = below == nullptr ? 0 : below->depth + 1;
  if (stack.size == stack.ranges.size()) return depth + static_cast<int>(stack.unrecorded++);
  stack.ranges[stack.size++] = {domain, now_ns(), name, depth};
  return depth;
}

int pop_range(Recorder& recorder, const void* domain) {
  Stack& stack = own_ranges;
  Pushed* const top = stack.top_of(domain);
  if (top == nullptr) return -1;
  const Pushed range = *top;
  if (stack.unrecorded > 0) return range.depth + static_cast<int>(stack.unrecorded--);
  std::copy(top + 1, stack.ranges.data() + stack.size--, top);
  recorder.writer.add_range({thread_id(), range.name, range.begin_ns, now_ns() - range.begin_ns});
  return range.depth;
}

std::uint64_t start_range(std::uint32_t name) {
  return std::uint64_t{name} << kTickBits | (ticks_now() & kTickMask);
}

void end_range(Recorder& recorder, std::uint64_t range) {
  const auto name = static_cast<std::uint32_t>(range >> kTickBits);
  const std::uint64_t now = ticks_now();
  const std::uint64_t length = (now - range) & kTickMask;
  if (name == 0 || length > now) return;
  recorder.writer.add_range({thread_id(), name,
                             static_cast<std::int64_t>((now - length) << kTickShift),
                             static_cast<std::int64_t>(length << kTickShift)});
}

void mark(Recorder& recorder, std::uint32_t name) {
  recorder.writer.add_range({thread_id(), name, now_ns(), 0});
}

}  // namespace stoker::recorder
