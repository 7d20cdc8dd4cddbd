#include "analysis/selection.h"

#include <algorithm>
#include <limits>
#include <string>

#include "base/text.h"

namespace stoker::analysis {
namespace {

std::optional<std::size_t> whole_number(std::string_view text) {
  const bool digits = text.find_first_not_of("0123456789") == std::string_view::npos;
  return digits ? leading_number<std::uint32_t>(text) : std::nullopt;
}

}  // namespace

std::optional<Selection> Selection::parse(std::string_view text) {
  std::string compact{text};
  std::erase(compact, ' ');
  std::vector<Range> ranges;
  for (std::string_view rest = compact; !rest.empty(); rest = after(rest, ",")) {
    const std::string_view part = before(rest, ",");
    const std::optional<std::size_t> first = whole_number(before(part, "-"));
    std::optional<std::size_t> last = first;
    if (stoker::contains(part, "-")) {
      last = after(part, "-").empty() ? std::numeric_limits<std::uint32_t>::max()
                                      : whole_number(after(part, "-"));
    }
    if (!first || !last || *last < *first) return std::nullopt;
    ranges.push_back({*first, *last});
  }
  if (ranges.empty()) return std::nullopt;

  std::ranges::sort(ranges, {}, &Range::first);
  Selection selection;
  for (const Range range : ranges) {
    if (!selection.empty() && range.first <= selection.last() + 1) {
      selection.ranges_.back().last = std::max(selection.last(), range.last);
    } else {
      selection.ranges_.push_back(range);
    }
  }
  return selection;
}

bool Selection::contains(std::size_t number) const {
  return empty() || std::ranges::any_of(
                        ranges_, [&](Range r) { return r.first <= number && number <= r.last; });
}

}  // namespace stoker::analysis
