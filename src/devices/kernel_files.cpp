#include "devices/kernel_files.h"

#include "base/clock.h"
#include "base/text.h"

namespace stoker::devices {

std::optional<double> word_number(std::string_view text, std::size_t index) {
  constexpr std::string_view kSpace = " \t\n";
  for (;; --index) {
    text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
    if (index == 0) return leading_number<double>(text);
    text.remove_prefix(std::min(text.find_first_of(kSpace), text.size()));
  }
}

std::optional<double> number_after(std::string_view text, std::string_view key) {
  return word_number(after(text, key));
}

std::optional<double> Rates::of(const std::string& name, std::optional<double> total,
                                std::int64_t at_ns) {
  if (!total) return std::nullopt;
  const auto [entry, first] = last_.try_emplace(name, *total, at_ns);
  const auto [before, then_ns] = std::exchange(entry->second, {*total, at_ns});
  if (first || *total < before || at_ns <= then_ns) return std::nullopt;
  return (*total - before) * kSecondNs / static_cast<double>(at_ns - then_ns);
}

}  // namespace stoker::devices
