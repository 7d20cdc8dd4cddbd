#include "inject/recorder/names.h"

#include <array>

namespace stoker::recorder {
namespace {

// An entry counts as its text and this much. So the last limit also keeps ids within their bits.
constexpr std::size_t kEntryBytes = 128;
constexpr std::size_t kBytesUntilNumbersGo = std::size_t{4} << 20U;
constexpr std::size_t kBytesUntilRangesMerge = std::size_t{6} << 20U;
constexpr std::size_t kMostBytes = std::size_t{24} << 20U;
static_assert(kMostBytes / kEntryBytes < 1U << Names::kIdBits);

constexpr std::size_t kLongestName = 8192;
constexpr std::string_view kOverflow = "(further names)";

std::string without_numbers(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (c < '0' || c > '9') {
      result += c;
    } else if (!result.ends_with('#')) {
      result += '#';
    }
  }
  return result;
}

}  // namespace

const Names::Entry& Names::add(std::string_view text) {
  if (const auto known = by_text_.find(text); known != by_text_.end()) return *known->second;
  const Entry& entry = entries_.emplace_back(
      Entry{std::string{text}, static_cast<std::uint32_t>(entries_.size() + 1), this});
  by_text_.emplace(entry.text, &entry);
  bytes_ += kEntryBytes + text.size();
  writer_->add(wire::Name{entry.id, entry.text});
  return entry;
}

const Names::Entry& Names::intern(std::string_view text) {
  thread_local std::array<const Entry*, 256> recent{};
  text = text.substr(0, kLongestName);
  const Entry*& entry = recent[std::hash<std::string_view>{}(text) % recent.size()];
  if (entry != nullptr && entry->owner == this && entry->text == text) return *entry;

  const std::scoped_lock lock{mutex_};
  if (bytes_ < kBytesUntilNumbersGo || by_text_.contains(text)) return *(entry = &add(text));
  const std::string general = without_numbers(text);
  return add(bytes_ < kBytesUntilRangesMerge || by_text_.contains(general) ? general : kOverflow);
}

std::uint32_t Names::id_of_code(std::string_view text) {
  text = text.substr(0, kLongestName);
  const std::scoped_lock lock{mutex_};
  return add(bytes_ < kMostBytes || by_text_.contains(text) ? text : kOverflow).id;
}

}  // namespace stoker::recorder
