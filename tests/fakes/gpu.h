#pragma once

// A GPU that is not there. It either plays events at given times, or runs one stream in real time.
// Times are nanoseconds of CLOCK_MONOTONIC.

#include <cstdint>

extern "C" {

/// As `cuInit`: calls the library in CUDA_INJECTION64_PATH, and announces the devices.
void fake_init();

struct FakeEvent {
  std::int64_t begin;
  std::int64_t end;
  std::int64_t device;
  std::int64_t stream;  ///< For a call, its thread.
  std::int64_t correlation;
};
void fake_play_call(const char* name, const FakeEvent* event);
/// `shape` is the grid, the block and the registers.
void fake_play_kernel(const char* name, const FakeEvent* event, const std::int32_t* shape);
/// The three kinds are CUPTI's numbers.
void fake_play_copy(const FakeEvent* event, std::int64_t bytes, int direction, int from, int to);
void fake_play_set(const FakeEvent* event, std::int64_t bytes, int memory);
/// Through NVTX.
void fake_push(const char* name);
void fake_pop();

void fake_launch(const char* name, std::int64_t length);
void fake_synchronize();
void fake_allocate(std::int64_t bytes);
/// Of a function that does nothing else, such as "cudaProfilerStart".
void fake_call(const char* name);
}
