#include "analysis/user_code.h"

#include <algorithm>
#include <filesystem>

#include "base/text.h"

namespace stoker::analysis {
namespace {

// Above Python's own limit on recursion.
constexpr std::size_t kDeepest = 1024;

std::string_view package_of(std::string_view file) {
  return before(after(file, "-packages/"), "/");
}

}  // namespace

// A project that was installed with pip is told from its libraries by calling backward.
UserCode::UserCode(const Rank& rank) : rank_(&rank), origin_by_path_(rank.names, origin_of_path) {
  for (const Frame& frame : rank.frames) {
    const NameId caller = rank.frames[frame.caller].file;
    if (origin_by_path_(frame.file) == Origin::kFramework &&
        rank.names[frame.function].ends_with("backward") &&
        origin_by_path_(caller) == Origin::kLibrary)
      own_packages_.insert(package_of(rank.names[caller]));
  }
}

UserCode::Origin UserCode::origin_of(const Frame& frame) {
  const Origin origin = origin_by_path_(frame.file);
  const bool own =
      origin == Origin::kLibrary && own_packages_.contains(package_of(rank_->names[frame.file]));
  return own ? Origin::kUser : origin;
}

UserCode::Origin UserCode::origin_of_path(std::string_view file) {
  if (file.ends_with("/torch/utils/data/_utils/fetch.py")) return Origin::kFetcher;
  if (contains(file, "/torchinductor_") || file.starts_with("<eval_with_key>"))
    return Origin::kFramework;
  if (const std::string_view package = package_of(file); !package.empty()) {
    if (package == "stoker") return Origin::kPython;
    return is_one_of(package, {"torch", "accelerate", "transformers", "lightning", "deepspeed",
                               "lightning_fabric", "pytorch_lightning"})
               ? Origin::kFramework
               : Origin::kLibrary;
  }
  // `python -c` and `python -` name their script so, and the rest is generated.
  if (file.starts_with('<'))
    return is_one_of(file, {"<string>", "<stdin>"}) ? Origin::kUser : Origin::kPython;
  return contains_any(file, {"/lib/python3", "/lib64/python3"}) ? Origin::kPython : Origin::kUser;
}

Site UserCode::site_of(const Frame& frame) const {
  return {std::filesystem::path{rank_->names[frame.file]}.lexically_normal().string(), frame.line,
          std::string{rank_->names[frame.function]}};
}

const UserStack& UserCode::stack_of(FrameId frame) {
  const auto [entry, added] = known_.try_emplace(frame);
  UserStack& stack = entry->second;
  if (!added) return stack;

  const Frame* library = nullptr;
  for (std::size_t depth = 0; frame != 0 && depth < kDeepest; ++depth) {
    const Frame& own = rank_->frames[frame];
    const Origin origin = origin_of(own);
    stack.makes_batch = origin == Origin::kFetcher;
    if (stack.makes_batch) break;
    // Code made by `exec`, as of a dataclass, is "<string>" too, but is never the outermost.
    const bool generated = rank_->names[own.file].starts_with('<') &&
                           rank_->names[own.function] != "<module>" && own.caller != 0 &&
                           rank_->frames[own.caller].file != own.file;
    if (origin == Origin::kUser && !generated) stack.calls.push_back(site_of(own));
    if (origin == Origin::kLibrary) library = &own;
    if (stack.calls.empty() && origin != Origin::kPython)
      stack.in_framework = origin == Origin::kFramework;
    stack.in_library = stack.in_library || stack.calls.empty();
    frame = own.caller;
  }
  if (stack.calls.empty() && library != nullptr) stack.calls.push_back(site_of(*library));
  std::ranges::reverse(stack.calls);
  return stack;
}

}  // namespace stoker::analysis
