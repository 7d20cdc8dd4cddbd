#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace stoker::tune {

/// Finds a number in a line of a job's output: the expression's first group or, without one, the
/// first number from its end on.
class NumberPattern {
 public:
  /// Throws `Error`, naming `flag`, if it is no regular expression.
  NumberPattern(const std::string& expression, std::string_view flag);

  [[nodiscard]] std::optional<double> in(std::string_view line) const;
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  struct Compiled;
  std::string text_;
  std::shared_ptr<const Compiled> compiled_;
};

/// A quality to reach.
struct Goal {
  /// `target` is a number, after ">=" or "<=" where the metric's name does not tell which way it
  /// goes. Throws `Error`.
  Goal(const std::string& metric, const std::string& target);

  [[nodiscard]] bool is_met_by(double reached) const {
    return falls ? reached <= value : reached >= value;
  }

  NumberPattern pattern;
  double value = 0;
  bool falls = false;
};

}  // namespace stoker::tune
