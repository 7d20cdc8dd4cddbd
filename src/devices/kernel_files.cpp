#include "devices/kernel_files.h"

#include <fcntl.h>

#include <array>

#include "base/clock.h"
#include "base/file_descriptor.h"
#include "base/text.h"

namespace stoker::devices {

std::string read_kernel_file(const std::filesystem::path& path) {
  const FileDescriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  std::string text;
  std::array<char, 4096> block;
  for (ssize_t size = 0; file && (size = ::read(file.get(), block.data(), block.size())) > 0;)
    text.append(block.data(), static_cast<std::size_t>(size));
  return text;
}

std::vector<std::string> entries_of(const std::filesystem::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry{folder, error}, end; !error && entry != end;
       entry.increment(error)) {
    names.push_back(entry->path().filename().string());
  }
  return names;
}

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

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  for (; !text.empty(); text = after(text, "\n")) lines.push_back(before(text, "\n"));
  return lines;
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
