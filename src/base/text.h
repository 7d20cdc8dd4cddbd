#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stoker {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

constexpr bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

constexpr bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(text, part); });
}

inline std::string ascii_lower(std::string_view text) {
  std::string result{text};
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

/// "## forward ##" and "Forward" alike become "forward".
inline std::string letters_of(std::string_view name) {
  std::string letters = ascii_lower(name);
  std::erase_if(letters, [](char c) { return c < 'a' || c > 'z'; });
  return letters;
}

constexpr bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// The number that `text` begins with, whatever follows it.
template <typename Number = std::int64_t>
std::optional<Number> leading_number(std::string_view text) {
  Number value{};
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc{}) {
    return std::nullopt;
  }
  return value;
}

/// What follows the first `marker`, or nothing if there is none.
constexpr std::string_view after(std::string_view text, std::string_view marker) {
  const std::size_t at = text.find(marker);
  return at == std::string_view::npos ? std::string_view{} : text.substr(at + marker.size());
}

/// What precedes the first `marker`, or all of it if there is none.
constexpr std::string_view before(std::string_view text, std::string_view marker) {
  return text.substr(0, text.find(marker));
}

inline std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  for (; !text.empty(); text = after(text, "\n")) lines.push_back(before(text, "\n"));
  return lines;
}

/// "cudaLaunchKernel" of "cudaLaunchKernel_v7000".
inline std::string_view without_version(std::string_view name) {
  const std::size_t suffix = name.rfind("_v");
  const bool versioned =
      suffix != std::string_view::npos && leading_number(name.substr(suffix + 2));
  return versioned ? name.substr(0, suffix) : name;
}

/// `text` as a shell needs it typed to take it as one word.
inline std::string shell_word(std::string_view text) {
  const bool plain = !text.empty() && std::ranges::all_of(text, [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) ||
           contains("/._-", {&c, 1});
  });
  if (plain) return std::string{text};
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string{R"('\'')"} : std::string{c};
  return word + "'";
}

inline std::string shell_command(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words)
    line.append(line.empty() ? "" : " ").append(shell_word(word));
  return line;
}

/// "1 step", "2,000 steps". Without fmt, which the libraries inside a job do not have.
template <typename Count>
std::string counted(Count count, std::string_view one, std::string_view many = {}) {
  const std::string plural = many.empty() ? std::string{one} + "s" : std::string{many};
  std::string number = std::to_string(count);
  for (std::size_t at = number.size(); at > 3 && is_digit(number[at - 4]); at -= 3)
    number.insert(at - 3, ",");
  return number + " " + (count == 1 ? std::string{one} : plural);
}

}  // namespace stoker
