#include "report/spelling.h"

#include <fmt/format.h>

#include <cmath>

#include "base/text.h"

namespace stoker::report {
namespace {

struct FigureSpeller {
  std::string_view directory;

  std::string operator()(Duration duration) const { return spell_duration(duration); }
  std::string operator()(diagnose::Share share) const { return spell_share(share.fraction); }
  std::string operator()(diagnose::Bytes bytes) const {
    return spell_amount(static_cast<double>(bytes.count), "B");
  }
  std::string operator()(diagnose::Factor factor) const { return spell_factor(factor.times); }
  std::string operator()(std::int64_t count) const { return spell_count(count); }
  std::string operator()(const std::string& text) const { return text; }
  std::string operator()(const Site& site) const { return spell_site(site, directory); }
};

}  // namespace

std::string spell_duration(Duration duration) {
  const double microseconds = microseconds_of(duration);
  if (duration == Duration{}) return "0";
  if (std::abs(microseconds) < kNextUnit) return three_digits(microseconds) + " us";
  if (std::abs(microseconds) < kNextUnit * 1e3) return three_digits(microseconds / 1e3) + " ms";
  const double seconds = seconds_of(duration);
  if (seconds < 120) return three_digits(seconds) + " s";
  return seconds < 7200 ? three_digits(seconds / 60) + " min" : three_digits(seconds / 3600) + " h";
}

std::string spell_share(double fraction) {
  if (fraction > 0 && fraction < 0.005) return "<1%";
  if (fraction >= 0.995 && fraction < 1) return ">99%";
  return fmt::format("{:.0f}%", 100 * fraction);
}

std::string spell_count(std::int64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string spell_number(double number) {
  if (number != 0 && std::abs(number) < 0.1) return fmt::format("{:.3g}", number);
  const bool whole = std::abs(number) >= kNextUnit && std::abs(number) < 1e18;
  return whole ? spell_count(std::llround(number)) : three_digits(number);
}

std::string spell_factor(double times) { return spell_number(times) + "x"; }

std::string spell_money(double amount, const std::string& currency) {
  const std::string number =
      amount >= 1 && amount < 1000 ? fmt::format("{:.2f}", amount) : spell_number(amount);
  return letters_of(currency).empty() ? currency + number : number + " " + currency;
}

std::string spell_site(const Site& site, std::string_view directory) {
  std::string_view file = site.file;
  if (!directory.empty() && file.starts_with(directory) &&
      file.substr(directory.size()).starts_with('/')) {
    file.remove_prefix(directory.size() + 1);
  }
  return site.line > 0 ? fmt::format("{}:{}", file, site.line) : std::string{file};
}

std::string spell_sentence(const diagnose::Sentence& sentence, std::string_view directory) {
  std::string text;
  std::string_view rest = sentence.pattern;
  for (const diagnose::Figure& figure : sentence.figures) {
    text.append(before(rest, "{}")).append(std::visit(FigureSpeller{directory}, figure));
    rest = after(rest, "{}");
  }
  return text.append(rest);
}

std::string brief_command(std::string_view command) {
  const std::size_t slash = before(command, " ").rfind('/');
  return std::string{command.starts_with('/') ? command.substr(slash + 1) : command};
}

}  // namespace stoker::report
