#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace stoker {

/// A stable sort for events as profilers write them: in long sorted runs, one a buffer or a stream,
/// or nearly in order. It merges neighbouring runs only where they overlap, so such input takes
/// linear time and little extra memory. Any other takes O(n log n).
template <typename Event, typename Less>
void sort_runs(std::vector<Event>& events, const Less& less) {
  using Iterator = typename std::vector<Event>::iterator;
  std::vector<Iterator> starts;  // Of the runs before `end`, each over twice as long as the next.
  for (auto end = events.begin(); end != events.end();) {
    starts.push_back(end);
    end = std::is_sorted_until(end, events.end(), less);
    while (starts.size() > 1) {
      const Iterator middle = starts.back();
      const Iterator first = starts[starts.size() - 2];
      if (end != events.end() && middle - first > 2 * (end - middle)) break;
      std::inplace_merge(std::upper_bound(first, middle, *middle, less), middle,
                         std::lower_bound(middle, end, *(middle - 1), less), less);
      starts.pop_back();
    }
  }
}

}  // namespace stoker
