#include "base/quantities.h"

#include <cmath>

#include <array>
#include <charconv>
#include "base/error.h"
#include "base/text.h"

namespace stoker {
namespace {

/// In lower case without spaces. A comma is a decimal point, unless it could be one of thousands.
std::string plain_amount(std::string_view text) {
  std::string plain = ascii_lower(text);
  std::erase(plain, ' ');
  const std::size_t comma = plain.find(',');
  if (comma != std::string::npos &&
      std::min(plain.find_first_not_of("0123456789", comma + 1), plain.size()) != comma + 4)
    plain[comma] = '.';
  return plain;
}

/// Takes a number and the letters after it off the front.
std::pair<std::optional<double>, std::string_view> take_amount(std::string_view& rest) {
  const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789."));
  rest.remove_prefix(digits.size());
  const std::string_view unit = rest.substr(0, rest.find_first_of("0123456789."));
  rest.remove_prefix(unit.size());
  return {std::ranges::count(digits, '.') > 1 ? std::nullopt : leading_number<double>(digits),
          unit};
}

double seconds_in(std::string_view unit) {
  if (unit == "ms") return 1e-3;
  if (is_one_of(unit, {"", "s", "sec", "secs", "second", "seconds"})) return 1;
  if (is_one_of(unit, {"m", "min", "mins", "minute", "minutes"})) return 60;
  if (is_one_of(unit, {"h", "hr", "hrs", "hour", "hours"})) return 3600;
  if (is_one_of(unit, {"d", "day", "days"})) return 86400;
  return is_one_of(unit, {"w", "week", "weeks"}) ? 604800 : NAN;
}

std::string with_decimals(double number, int decimals) {
  std::array<char, 320> text{};  // The largest double has 309 digits.
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number,
                                     std::chars_format::fixed, decimals)
                           .ptr};
}

}  // namespace

Duration parse_duration(std::string_view text, std::string_view what) {
  const std::string plain = plain_amount(text);
  double seconds = 0;
  for (std::string_view rest = plain; !rest.empty();) {
    const bool is_first = rest.size() == plain.size();
    const auto [number, unit] = take_amount(rest);
    seconds += number && (is_first || !unit.empty()) ? *number * seconds_in(unit) : NAN;
  }
  if (std::isnan(seconds) || seconds <= 0 || seconds >= 1e9) {
    throw Error{std::string{what} + " " + std::string{text} + " is not a length of time",
                "Write it like 90s, 5m or 1h30m."};
  }
  return from_seconds(seconds);
}

double parse_bytes(std::string_view text, std::string_view what) {
  if (contains_any(text, {"Mb/s", "Gb/s", "bps", "bit"})) {
    throw Error{std::string{what} + " " + std::string{text} + " is spelled like bits",
                "Give bytes, which are an eighth as many, as in 200MB/s."};
  }
  const std::string plain = plain_amount(text);
  std::string_view rest = plain;
  auto [number, unit] = take_amount(rest);
  if (unit.ends_with("/s")) unit.remove_suffix(2);
  const std::size_t power = unit.empty() ? 0 : std::string_view{"kmgtp"}.find(unit.front()) + 1;
  const std::string_view ending = unit.substr(power > 0 ? 1 : 0);
  if (!(number > 0) || !rest.empty() || !is_one_of(ending, {"", "b", "i", "ib"})) {
    throw Error{std::string{what} + " " + std::string{text} + " is not a number of bytes",
                text.ends_with("/s") ? "Write it like 200MB/s." : "Write it like 200MB or 1.5GiB."};
  }
  return *number * std::pow(ending.starts_with('i') ? 1024 : 1000, power);
}

std::string three_digits(double number) {
  const double size = std::abs(number);
  if (size >= 99.95 || size == 0) return with_decimals(number, 0);
  return with_decimals(number, size >= 9.995 ? 1 : 2);
}

std::string spell_amount(double amount, std::string_view unit) {
  constexpr std::array<std::string_view, 6> kPrefixes{" ", " k", " M", " G", " T", " P"};
  std::size_t prefix = 0;
  for (; std::abs(amount) >= kNextUnit && prefix + 1 < kPrefixes.size(); ++prefix) amount /= 1000;
  return (prefix == 0 ? with_decimals(amount, 0) : three_digits(amount))
      .append(kPrefixes[prefix])
      .append(unit);
}

std::string gibibytes(double bytes) {
  const long long tenths = std::llround(std::max(0.0, bytes) * 10 / (1 << 30));
  return std::to_string(tenths / 10) + "." + std::to_string(tenths % 10) + " GiB";
}

}  // namespace stoker
