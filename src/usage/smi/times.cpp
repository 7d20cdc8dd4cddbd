#include "usage/smi/times.h"

#include <array>
#include <chrono>
#include <cmath>

#include "base/text.h"
#include "usage/smi/values.h"

namespace stoker::usage::smi {
namespace {

constexpr double kDaySeconds = 86400;

std::optional<double> midnight_of(int year, int month, int day) {
  if (year > 2200 || month > 12 || day > 31) return std::nullopt;
  const std::chrono::year_month_day date{std::chrono::year{year < 100 ? 2000 + year : year},
                                         std::chrono::month{static_cast<unsigned>(month)},
                                         std::chrono::day{static_cast<unsigned>(day)}};
  if (!date.ok()) return std::nullopt;
  return kDaySeconds * static_cast<double>(std::chrono::sys_days{date}.time_since_epoch().count());
}

/// The parts of a date and time, in the order they came.
struct Parts {
  std::array<int, 3> date{};
  std::size_t count = 0;
  int named_month = 0;
  std::optional<double> clock;

  /// Takes "8:12", "08:12:38.696" or "08:12:38+02:00" off the text.
  bool take_clock(std::string_view& text) {
    const std::string_view all = leading_digits(text, ":.,");
    const std::string_view rest = after(all, ":");
    // "12:38.7" is how a spreadsheet shows minutes and seconds.
    if (contains_any(before(rest, ":"), {".", ","}) || !leading_number(rest)) return false;
    const auto hours_and_minutes = [](std::string_view part) {
      return (3600.0 * leading_number<int>(part).value_or(0)) +
             (60.0 * leading_number<int>(after(part, ":")).value_or(0));
    };
    clock = hours_and_minutes(all) + decimal_in(after(rest, ":"), false).value_or(0);
    text.remove_prefix(all.size());
    if (text.starts_with('+') || text.starts_with('-')) {
      std::string zone{text.substr(1)};
      if (zone.size() == 4) zone.insert(2, ":");
      *clock -= (text[0] == '+' ? 1 : -1) * hours_and_minutes(zone);
      text = {};
    }
    return true;
  }

  void take_word(std::string_view& text) {
    constexpr std::string_view kMonths = "jan feb mar apr may jun jul aug sep oct nov dec ";
    const std::string word = ascii_lower(text.substr(0, text.find_first_of(" -/.,0123456789")));
    text.remove_prefix(std::max<std::size_t>(word.size(), 1));
    if (const std::size_t at = kMonths.find(word.substr(0, 3) + " ");
        word.size() >= 3 && at != std::string_view::npos)
      named_month = static_cast<int>(at / 4) + 1;
    if (clock && is_one_of(word, {"am", "pm"}))
      clock = std::fmod(*clock, kDaySeconds / 2) + (word == "pm" ? kDaySeconds / 2 : 0);
  }

  bool read(std::string_view text) {
    while (!text.empty()) {
      const std::string_view digits = leading_digits(text);
      if (digits.empty()) {
        take_word(text);
      } else if (text.substr(digits.size()).starts_with(':')) {
        if (!take_clock(text)) return false;
      } else {
        const std::optional<int> number = leading_number<int>(digits);
        if (!number || count == date.size()) return false;
        date[count++] = *number;
        text.remove_prefix(digits.size());
      }
    }
    return true;
  }
};

/// Unix time in seconds or thousandths of them, or a spreadsheet's count of days.
std::optional<double> counted_time(double number) {
  constexpr double kDaysBefore1970 = 25569;
  if (number > 30'000 && number < 80'000)
    return std::round((number - kDaysBefore1970) * kDaySeconds * 1000) / 1000;
  if (number > 1e9 && number < 5e9) return number;
  if (number > 1e12 && number < 5e12) return number / 1000;
  return std::nullopt;
}

}  // namespace

Stamp stamp_in(std::string_view cell) {
  if (leading_digits(cell, ".,") == cell && std::ranges::count(cell, '.') < 2) {
    const std::optional<double> time = counted_time(decimal_in(cell, false).value_or(0));
    return {time, time};
  }
  Parts parts;
  if (!parts.read(cell)) return {};
  const auto at = [&](int year, int month, int day) -> std::optional<double> {
    const std::optional<double> midnight = midnight_of(year, month, day);
    if (!midnight) return std::nullopt;
    return *midnight + parts.clock.value_or(0);
  };
  const auto plainly = [](std::optional<double> time) { return Stamp{time, time}; };
  const auto [a, b, c] = parts.date;
  if (parts.count == 0) return {parts.clock, parts.clock, false};
  if (parts.count == 1 && a > 19'700'000) return plainly(at(a / 10000, a / 100 % 100, a % 100));
  if (parts.count == 2 && parts.named_month != 0)
    return plainly(a > 31 ? at(a, parts.named_month, b) : at(b, parts.named_month, a));
  if (parts.count < 3) return {};
  if (a > 31) return plainly(at(a, b, c));
  if (cell.substr(leading_digits(cell).size()).starts_with('.')) return plainly(at(c, b, a));
  return {at(c, a, b), at(c, b, a)};
}

}  // namespace stoker::usage::smi
