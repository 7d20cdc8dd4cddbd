#include "cli/vocabulary.h"

#include "base/near_miss.h"

namespace stoker::cli {
namespace {

std::optional<std::string_view> nearest_word(std::string_view typed, const Words& known) {
  return nearest(typed, {known.begin(), known.end()});
}

}  // namespace

Words commands_of(const CLI::App& app) {
  Words names;
  for (const CLI::App* const command : app.get_subcommands({}))
    names.push_back(command->get_name());
  return names;
}

Words flags_of(const CLI::App& command) {
  Words names;
  for (const CLI::Option* const option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
  }
  return names;
}

Error usage_error(const CLI::App& app, const Words& words, const CLI::ParseError& error) {
  const CLI::App* const command = app.get_subcommand_no_throw(words.front());
  if (command == nullptr) {
    const std::string others =
        "To record a job: stoker run -- COMMAND. For the rest: stoker --help";
    if (words.front().starts_with('-')) return {error.what(), others};
    const Words known = commands_of(app);
    const auto meant = nearest_word(words.front(), known);
    return {"there is no command " + words.front(),
            meant ? "Did you mean stoker " + std::string{*meant} + "?" : others};
  }
  const std::string help = "See: stoker " + command->get_name() + " --help";
  for (const std::string& word : command->remaining()) {
    if (!word.starts_with("--") || word == "--") continue;
    const std::string flag = word.substr(0, word.find('='));
    const Words known = flags_of(*command);
    const auto meant = nearest_word(flag, known);
    return {"stoker " + command->get_name() + " has no flag " + flag,
            meant ? "Did you mean " + std::string{*meant} + "?" : help};
  }
  return {error.what(), help};
}

}  // namespace stoker::cli
