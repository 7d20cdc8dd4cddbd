// Shells ask `stoker completion -- WORDS` what may follow, so the scripts never go out of date.

#include <unistd.h>

#include <algorithm>

#include "analysis/views/view.h"
#include "cli/answer.h"
#include "cli/commands.h"
#include "cli/vocabulary.h"
#include "report/manual.h"

namespace stoker::cli {
namespace {

// Where there is no answer, each shell completes file names.
constexpr std::string_view kBash = R"sh(_stoker() {
  mapfile -t COMPREPLY < <("$1" completion -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -o bashdefault -F _stoker stoker
)sh";
constexpr std::string_view kZsh = R"sh(_stoker() {
  local -a found=(${(f)"$($words[1] completion -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
compdef _stoker stoker
)sh";
constexpr std::string_view kFish = R"sh(function __stoker_words
    set -l current (commandline -ct)
    stoker completion -- (commandline -opc)[2..] "$current" 2>/dev/null
end
complete -c stoker -f -n 'count (__stoker_words) >/dev/null' -a '(__stoker_words)'
)sh";

/// The values of a flag that takes one of a few. CLI11 keeps them only as "{a,b}" in its help.
Words choices_of(const CLI::Option& option) {
  Words choices;
  if (option.check_lname("view")) {
    for (const analysis::ViewEntry& view : analysis::all_views()) choices.emplace_back(view.name);
    return choices;
  }
  const std::string type = option.get_type_name();
  const std::size_t open = type.find('{');
  if (open == std::string::npos) return choices;
  return CLI::detail::split(type.substr(open + 1, type.find('}') - open - 1), ',');
}

/// What the last of `words` could become.
Words candidates(const CLI::App& app, const Words& words) {
  if (words.size() == 1) return words[0].starts_with('-') ? flags_of(app) : commands_of(app);
  const CLI::App* const command = app.get_subcommand_no_throw(words[0]);
  const bool in_job = std::find(words.begin(), words.end() - 1, "--") != words.end() - 1;
  if (command == nullptr || in_job) return {};
  if (words.back().starts_with('-')) return flags_of(*command);
  const std::string& before = words.end()[-2];
  if (const CLI::Option* const option = command->get_option_no_throw(before);
      option != nullptr && before.starts_with('-'))
    return choices_of(*option);
  Words named;
  if (words[0] == "explain") {
    for (report::ManualEntry& entry : report::manual()) named.push_back(std::move(entry.id));
  } else if (words[0] == "completion") {
    named = choices_of(*command->get_option("shell"));
  }
  return named;
}

}  // namespace

Action add_completion(CLI::App& command) {
  const auto shell = std::make_shared<std::string>();
  command.add_option("shell", *shell, "The shell whose script to print")
      ->transform(CLI::IsMember({"bash", "zsh", "fish"}, CLI::ignore_case));
  command.footer(
      "In ~/.bashrc:   eval \"$(stoker completion bash)\"\n"
      "In ~/.zshrc:    eval \"$(stoker completion zsh)\"    (after compinit)\n"
      "In config.fish: stoker completion fish | source\n");
  return [shell, app = command.get_parent()](const Words& typed) {
    if (typed.empty()) {
      if (shell->empty()) throw Error{"which shell?", "Name bash, zsh or fish."};
      print(STDOUT_FILENO, *shell == "bash" ? kBash : *shell == "zsh" ? kZsh : kFish);
      return 0;
    }
    for (const std::string& word : candidates(*app, typed)) {
      if (word.starts_with(typed.back())) print(STDOUT_FILENO, word + "\n");
    }
    return 0;
  };
}

}  // namespace stoker::cli
