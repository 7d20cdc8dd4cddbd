#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <string_view>

namespace stoker::cli {

/// Shows a flag with its value's name or choices, and none of the parser's own terms.
class HelpFormatter : public CLI::Formatter {
 public:
  std::string make_option_name(const CLI::Option* option, bool is_positional) const override;
  std::string make_option_opts(const CLI::Option* option) const override;
};

/// "Usage: stoker stage [OPTIONS] SOURCE TARGET", and then `ending`.
std::string usage_line(const CLI::App& command, std::string_view ending);

}  // namespace stoker::cli
