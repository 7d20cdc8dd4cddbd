#pragma once

#include <stdexcept>
#include <string>
#include <system_error>

namespace stoker {

/// A failure that the user can mend. `what()` names the input and the cause.
class Error : public std::runtime_error {
 public:
  Error(const std::string& cause, const std::string& next_action)
      : std::runtime_error(cause), next_action_(next_action) {}

  [[nodiscard]] const char* next_action() const { return next_action_.what(); }

 private:
  std::runtime_error next_action_;  // Unlike a string, it is copied without throwing.
};

/// Something that limits a result without voiding it. Scripts match on `id`.
struct Warning {
  std::string id;
  std::string message;

  friend bool operator==(const Warning&, const Warning&) = default;
};

inline std::string errno_text(int code) { return std::generic_category().message(code); }

}  // namespace stoker
