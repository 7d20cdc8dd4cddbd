#include "usage/smi/values.h"

#include <utility>

#include "base/text.h"
#include "usage/state.h"

namespace stoker::usage::smi {
namespace {

/// "19 818" and "19'818" without their gap. French spreadsheets put no-break spaces there.
std::string without_gaps(std::string_view cell) {
  std::string plain{leading_digits(cell)};
  cell.remove_prefix(plain.size());
  for (const std::string_view gap : {" ", "\u00a0", "\u202f", "'", "\u2019"}) {
    while (cell.starts_with(gap) && leading_digits(cell.substr(gap.size())).size() == 3) {
      plain += cell.substr(gap.size(), 3);
      cell.remove_prefix(gap.size() + 3);
    }
  }
  return plain.append(cell);
}

/// "85 %" or "631.95 W" in one pass, since a month's log has millions. Nothing for other forms.
std::optional<double> as_smi_wrote(std::string_view cell, bool groups) {
  constexpr std::size_t kExactDigits = 15;
  std::int64_t digits = 0;
  std::int64_t divisor = 0;
  std::size_t at = 0;
  for (; at < std::min(cell.size(), kExactDigits) && cell[at] != ' '; ++at) {
    if (is_digit(cell[at])) {
      digits = (10 * digits) + (cell[at] - '0');
      divisor *= 10;
    } else if (cell[at] != '.' || groups || std::exchange(divisor, 1) != 0) {
      return std::nullopt;
    }
  }
  if (at < cell.size() && (cell[at] != ' ' || at + 1 == cell.size() || is_digit(cell[at + 1])))
    return std::nullopt;
  return static_cast<double>(digits) / static_cast<double>(std::max<std::int64_t>(divisor, 1));
}

}  // namespace

std::string_view leading_digits(std::string_view text, std::string_view also) {
  const auto belongs = [&](char c) { return is_digit(c) || std::ranges::count(also, c) > 0; };
  return {text.begin(), std::ranges::find_if_not(text, belongs)};
}

std::optional<double> decimal_in(std::string_view cell, bool groups) {
  if (cell.empty() || !is_digit(cell[0])) return std::nullopt;
  if (const std::optional<double> number = as_smi_wrote(cell, groups)) return number;

  std::string plain = without_gaps(cell);
  const std::size_t end = leading_digits(plain, ".,").size();
  const std::size_t last_mark = plain.find_last_of(".,", end - 1);
  const bool has_exponent = plain[end] == 'e' || plain[end] == 'E';
  const bool is_point = !groups || has_exponent || end - last_mark != 4;
  for (std::size_t i = end; i-- > 0;) {
    if (i == last_mark && is_point) {
      plain[i] = '.';
    } else if (!is_digit(plain[i])) {
      plain.erase(i, 1);
    }
  }
  return leading_number<double>(plain);
}

std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ') || text.starts_with('\t')) text.remove_prefix(1);
  if (text.starts_with("\xc2\xa0")) text.remove_prefix(2);
  while (text.ends_with(' ') || text.ends_with('\t')) text.remove_suffix(1);
  return text;
}

std::optional<float> number_in(std::string_view cell) { return decimal_in(cell, false); }

std::optional<float> bytes_in(std::string_view cell, std::string_view unit) {
  const std::string_view own = trimmed(cell.substr(leading_digits(cell, ".,").size()));
  const bool large = is_one_of((own.empty() ? unit : own).substr(0, 1), {"G", "g"});
  const std::optional<double> number = decimal_in(cell, !large);
  if (!number) return std::nullopt;
  return *number * kMebibyte * (large ? 1024 : 1);
}

}  // namespace stoker::usage::smi
