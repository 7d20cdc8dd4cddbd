#include "model/thread.h"

#include "base/text.h"

namespace stoker {
namespace {

// JSON text cannot hold it.
constexpr std::string_view kSeparator = "\x1f";

}  // namespace

std::vector<Slice> outermost(const std::vector<Slice>& slices) {
  std::vector<Slice> result;
  for (const Slice& slice : slices) {
    if (result.empty() || slice.time.begin >= result.back().time.end) result.push_back(slice);
  }
  return result;
}

std::optional<Site> user_site_of_frame(std::string_view name) {
  const std::size_t close = name.find("): ");
  const std::size_t open = name.rfind('(', close);
  if (close == std::string_view::npos || open == std::string_view::npos) return std::nullopt;
  const std::string_view file = name.substr(0, open);
  const std::optional<int> line = leading_number<int>(name.substr(open + 1));
  // Newer PyTorch cuts the prefixes on sys.path off, so well-known packages go by name.
  const std::string_view top = before(file, "/");
  const bool library =
      file.starts_with('<') || contains_any(file, {"-packages/", "/lib/python", "stoker_hooks/"}) ||
      is_one_of(top, {"torch", "tqdm", "transformers", "accelerate", "lightning",
                      "pytorch_lightning", "lightning_fabric", "deepspeed", "torchdata",
                      "contextlib.py", "runpy.py", "threading.py", "multiprocessing"});
  if (!line || library) return std::nullopt;
  return Site{std::string{file}, *line, std::string{name.substr(close + 3)}};
}

void OperatorInputs::join_into(std::string& text) const {
  text.assign(dims).append(kSeparator).append(types).append(kSeparator).append(values);
}

OperatorInputs OperatorInputs::split(std::string_view text) {
  const std::string_view rest = after(text, kSeparator);
  return {before(text, kSeparator), before(rest, kSeparator), after(rest, kSeparator)};
}

}  // namespace stoker
