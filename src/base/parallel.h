#pragma once

#include <cstddef>
#include <functional>

namespace stoker {

/// The cores that this process may run on; at least one.
std::size_t usable_cores();

/// Runs `work` on `threads` threads at once, this one among them, and rethrows the first failure
/// after all have returned.
void run_on_threads(std::size_t threads, const std::function<void()>& work);

/// Calls `work(i)` once for each i below `count`, on at most `threads` threads.
void parallel_for(std::size_t count, std::size_t threads,
                  const std::function<void(std::size_t)>& work);

}  // namespace stoker
