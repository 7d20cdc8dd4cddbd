#include "tune/goal.h"

#include <regex>

#include "base/error.h"
#include "base/text.h"

namespace stoker::tune {
namespace {

// std::regex takes stack in proportion to what it matches.
constexpr std::size_t kLongestLine = 2000;

/// With commas between thousands, as in "12,500.5".
std::optional<double> first_number(const std::string& text) {
  static const std::regex number{
      R"(-?(\d{1,3}(,\d{3})+(?!\d)|\d+|(?=\.\d))(\.\d+)?([eE][-+]?\d+)?)"};
  std::smatch match;
  if (!std::regex_search(text, match, number)) return std::nullopt;
  std::string digits = match.str();
  std::erase(digits, ',');
  return leading_number<double>(digits);
}

}  // namespace

struct NumberPattern::Compiled {
  std::regex expression;
};

NumberPattern::NumberPattern(const std::string& expression, std::string_view flag)
    : text_(expression) {
  try {
    compiled_ = std::make_shared<Compiled>(Compiled{std::regex{expression}});
  } catch (const std::regex_error& error) {
    throw Error{std::string{flag} + " " + expression + " is no regular expression: " + error.what(),
                "Put the number in brackets, as in 'accuracy: ([0-9.]+)'."};
  }
}

std::optional<double> NumberPattern::in(std::string_view line) const {
  const std::string text{line.substr(0, kLongestLine)};
  std::smatch match;
  if (!std::regex_search(text, match, compiled_->expression)) return std::nullopt;
  return first_number(match.size() > 1 ? match.str(1) : match.suffix().str());
}

Goal::Goal(const std::string& metric, const std::string& target) : pattern(metric, "--metric") {
  const std::size_t start = std::min(target.find_first_not_of("<>= "), target.size());
  const char* const end = target.data() + target.size();
  if (start == target.size() || std::from_chars(&target[start], end, value).ptr != end) {
    throw Error{"--target " + target + " is not a number",
                "Write it as the job prints it, like 0.92, or '<=0.5' for a metric that falls."};
  }
  falls =
      contains(target, "<") ||
      (!contains(target, ">") &&
       contains_any(ascii_lower(metric), {"loss", "err", "perplex", "ppl", "wer", "mse", "mae"}));
}

}  // namespace stoker::tune
