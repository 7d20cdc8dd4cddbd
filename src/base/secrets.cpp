#include "base/secrets.h"

#include "base/text.h"

namespace stoker {
namespace {

constexpr std::string_view kHidden = "***";
constexpr std::size_t kShortestToken = 20;

/// By its end, so that "--tokenizer" and "--max-tokens" are none.
bool names_secret(std::string_view name) {
  const std::string letters = letters_of(name);
  return contains_any(letters, {"secret", "passw", "credential"}) || letters == "pass" ||
         std::ranges::any_of(std::initializer_list<std::string_view>{"token", "key", "keyid",
                                                                     "auth", "pwd", "webhook"},
                             [&](std::string_view end) { return letters.ends_with(end); });
}

bool looks_like_token(std::string_view word) {
  return word.size() >= kShortestToken &&
         std::ranges::any_of(std::initializer_list<std::string_view>{"hf_", "sk-", "ghp_", "AKIA",
                                                                     "github_pat_", "xoxb-"},
                             [&](std::string_view start) { return word.starts_with(start); }) &&
         !contains_any(word, {".", "/"});
}

std::string hide_in_word(std::string word) {
  for (std::size_t from = 0, sign = word.find('='); sign != std::string::npos;
       from = sign + 1, sign = word.find('=', from)) {
    if (names_secret(word.substr(from, sign - from)) || looks_like_token(word.substr(sign + 1)))
      return word.substr(0, sign + 1).append(kHidden);
  }
  if (const std::size_t scheme = word.find("://"); scheme != std::string::npos) {
    if (const std::size_t query = word.find('?', scheme); query != std::string::npos)
      word.replace(query + 1, std::string::npos, kHidden);
    const std::size_t host = scheme + 3;
    if (const std::size_t at = word.rfind('@', word.find('/', host));
        at != std::string::npos && at > host)
      word.replace(host, at - host, kHidden);
  }
  return looks_like_token(word) ? std::string{kHidden} : word;
}

}  // namespace

std::vector<std::string> without_secrets(std::vector<std::string> words) {
  bool follows_name = false;
  for (std::string& word : words) {
    // A word with spaces may be a whole command, as after "sh -c".
    std::string kept;
    for (std::string_view rest = word; !rest.empty(); rest = after(rest, " ")) {
      const std::string_view part = before(rest, " ");
      const bool is_value = follows_name && !part.starts_with("--");
      kept.append(is_value ? kHidden : hide_in_word(std::string{part}));
      follows_name = part.starts_with('-') && !contains(part, "=") && names_secret(part);
      if (is_value && rest.size() == word.size()) break;
      if (part.size() < rest.size()) kept += ' ';
    }
    word = std::move(kept);
  }
  return words;
}

}  // namespace stoker
