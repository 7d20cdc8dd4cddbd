#include "model/thread.h"

#include "base/text.h"

namespace stoker {
namespace {

// JSON text cannot hold it.
constexpr std::string_view kSeparator = "\x1f";

}  // namespace

std::vector<Slice> outermost(const std::vector<Slice>& slices) {
  std::vector<Slice> result;
  for (const Slice& slice : slices) {
    if (result.empty() || slice.time.begin >= result.back().time.end) result.push_back(slice);
  }
  return result;
}

void OperatorInputs::join_into(std::string& text) const {
  text.assign(dims).append(kSeparator).append(types).append(kSeparator).append(values);
}

OperatorInputs OperatorInputs::split(std::string_view text) {
  const std::string_view rest = after(text, kSeparator);
  return {before(text, kSeparator), before(rest, kSeparator), after(rest, kSeparator)};
}

}  // namespace stoker
