#include "cli/help.h"

#include "base/text.h"

namespace stoker::cli {
namespace {

/// The parser's type name is "TEXT:{a,b}" for a choice, and "INT:POSITIVE" for a checked value.
std::string value_name(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  return std::string{contains(type, ":{") ? after(type, ":") : before(type, ":")};
}

}  // namespace

std::string HelpFormatter::make_option_name(const CLI::Option* option, bool is_positional) const {
  return is_positional ? value_name(*option) : Formatter::make_option_name(option, false);
}

std::string HelpFormatter::make_option_opts(const CLI::Option* option) const {
  return option->get_positional() || option->get_items_expected_max() == 0
             ? ""
             : " " + value_name(*option);
}

std::string usage_line(const CLI::App& command, std::string_view ending) {
  std::string line = "Usage: stoker " + command.get_name() + " [OPTIONS]";
  for (const CLI::Option* const option : command.get_options()) {
    if (!option->get_positional()) continue;
    std::string name = value_name(*option);
    if (option->get_items_expected_max() > 1 && !contains(name, " ")) name += "...";
    line += option->get_required() ? " " + name : " [" + name + "]";
  }
  return line.append(ending);
}

}  // namespace stoker::cli
