#include "changes/recipe.h"

#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/near_miss.h"
#include "base/settings_file.h"
#include "base/utf8.h"
#include "changes/change.h"

namespace stoker::changes {
namespace {

constexpr std::int64_t kRecipeFormat = 1;

constexpr std::array kSettings{
    Setting{"workers", Level::kExact, "DataLoader(..., num_workers={})", kMostWorkers},
    Setting{"prefetch_factor", Level::kExact, "DataLoader(..., prefetch_factor={})", 1024},
    Setting{"persistent_workers", Level::kExact,
            "DataLoader(..., persistent_workers=True); unlike with --apply, later epochs then "
            "shuffle differently"},
    Setting{"pin_memory", Level::kExact, "DataLoader(..., pin_memory=True)"},
    Setting{"non_blocking", Level::kExact, ".to(device, non_blocking=True), towards the GPU only"},
    Setting{"threads", Level::kExact, "torch.set_num_threads({})", 4096, "", true},
    Setting{"gc_freeze", Level::kExact, "gc.freeze(), once, before this loop"},
    Setting{"background_saves", Level::kExact,
            "save a copy.deepcopy of the state from a thread, to another name, then os.replace"},
    Setting{"expandable_segments", Level::kExact,
            "set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True for the job"},
    Setting{"keep_cache", Level::kExact, "remove torch.cuda.empty_cache()"},
    Setting{"ddp_bucket_mb", Level::kExact, "DistributedDataParallel(..., bucket_cap_mb={})",
            1 << 16, "", true},
    Setting{"tf32", Level::kNumerics, "torch.set_float32_matmul_precision(\"high\")"},
    Setting{"precision", Level::kNumerics,
            "call the model under torch.autocast in {}; fp16 also needs a GradScaler", 0,
            "fp32 bf16 fp16"},
    Setting{"channels_last", Level::kNumerics, "model.to(memory_format=torch.channels_last)"},
    Setting{"cudnn_benchmark", Level::kNumerics, "torch.backends.cudnn.benchmark = True"},
    Setting{"fused_optimizer", Level::kNumerics, "fused=True in the optimizer's constructor"},
    Setting{"compile", Level::kNumerics, "model.compile(), before the loop"},
    Setting{"cuda_graphs", Level::kNumerics,
            "model.compile(mode=\"reduce-overhead\"), before the loop"},
    Setting{"fp8", Level::kNumerics,
            "torchao.float8.convert_to_float8_training(model), or te.fp8_autocast()"},
    Setting{"batch", Level::kBatch, "DataLoader(..., batch_size={})", 1 << 30},
};

class RecipeReader {
 public:
  Recipe read(const toml::table& top) && {
    for (const auto& [key, node] : top) {
      const std::string name = setting_name(key.str());
      if (name == "format" && node.value<std::int64_t>() != kRecipeFormat)
        throw fault_at(node, "this format is of a later stoker", "Update stoker, or tune again.");
      if (name == "format") continue;
      if (!is_one_of(name, {"changes", "scope"}) || !node.is_table()) {
        throw fault_at(node, fmt::format("{} is not a part of a recipe", key.str()),
                       node.is_table() ? suggestion(name, {"changes", "scope"})
                                       : "Changes go below a line with [changes].");
      }
      for (const auto& [inner, value] : *node.as_table())
        name == "changes" ? read_change(setting_name(inner.str()), value)
                          : read_scope(setting_name(inner.str()), value);
    }
    return std::move(recipe_);
  }

 private:
  [[nodiscard]] std::int64_t count_of(const std::string& name, const toml::node& node,
                                      std::int64_t most) const {
    const std::int64_t least = name == "workers" ? 0 : 1;
    const std::int64_t count = node.is_number() ? node.value_or(std::int64_t{-1}) : -1;
    if (count >= least && count <= most) return count;
    throw fault_at(node, name + " takes a whole number",
                   fmt::format("Give one from {} to {}, without quotes.", least, most));
  }

  void read_change(const std::string& name, const toml::node& node) {
    if (std::ranges::count(kSettings, name, &Setting::name) == 0) {
      std::vector<std::string_view> names;
      std::ranges::transform(kSettings, std::back_inserter(names), &Setting::name);
      throw fault_at(node, "there is no change " + name, suggestion(name, names));
    }
    const Setting& setting = setting_named(name);
    if (setting.most > 0) {
      recipe_.changes[name] = count_of(name, node, setting.most);
    } else if (!setting.words.empty()) {
      const std::string word = ascii_lower(node.value_or(std::string_view{"?"}));
      if (!contains(fmt::format(" {} ", setting.words), " " + word + " ") || contains(word, " "))
        throw fault_at(node, name + " has no such value",
                       fmt::format("It can be: {}.", setting.words));
      recipe_.changes[name] = word;
    } else if (!node.is_boolean()) {
      throw fault_at(node, name + " is true or false", "Write it in lower case, without quotes.");
    } else if (node.value_or(false)) {
      recipe_.changes[name] = true;
    }
  }

  void read_scope(const std::string& name, const toml::node& node) {
    if (name == "batch_was") {
      recipe_.batch_was = count_of(name, node, setting_named("batch").most);
    } else if (name != "datasets") {
      throw fault_at(node, "there is no scope " + name,
                     suggestion(name, {"datasets", "batch_was"}));
    } else if (const toml::array* const list = node.as_array();
               list != nullptr && (list->empty() || list->is_homogeneous<std::string>())) {
      for (const toml::node& one : *list) recipe_.datasets.emplace_back(one.value_or(""));
    } else {
      throw fault_at(node, "datasets is a list of class names", "Write it like [\"ImageFolder\"].");
    }
  }

  Recipe recipe_;
};

}  // namespace

const Setting& setting_named(std::string_view name) {
  return *std::ranges::find(kSettings, name, &Setting::name);
}

Level level_of(const Settings& settings) {
  Level level = Level::kExact;
  for (const auto& entry : settings) level = std::max(level, setting_named(entry.first).level);
  return level;
}

Recipe read_recipe(const std::filesystem::path& file) {
  return RecipeReader{}.read(
      read_settings(file, "A recipe is TOML in UTF-8, with lines such as: workers = 4"));
}

std::string recipe_text(const Recipe& recipe) {
  toml::table changes;
  for (const auto& [name, value] : recipe.changes)
    std::visit([&, &key = name](const auto& own) { changes.insert(key, own); }, value);
  toml::table top{{"format", kRecipeFormat}, {"changes", changes}};
  toml::table scope;
  toml::array datasets;
  for (const std::string& name : recipe.datasets) datasets.push_back(valid_utf8(name));
  if (!datasets.empty()) scope.insert("datasets", datasets);
  if (recipe.batch_was) scope.insert("batch_was", *recipe.batch_was);
  if (!scope.empty()) top.insert("scope", scope);
  std::ostringstream text;
  text << "# For: stoker run --apply stoker.toml -- COMMAND\n" << top << "\n";
  return text.str();
}

std::string recipe_variable(const Recipe& recipe) {
  nlohmann::json json{{"datasets", recipe.datasets}};
  for (const auto& [name, value] : recipe.changes)
    json[name] = std::visit([](const auto& own) { return nlohmann::json(own); }, value);
  if (recipe.batch_was) json["batch_was"] = *recipe.batch_was;
  return json.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

std::string spell_value(const Value& value) {
  return std::visit([](const auto& own) { return fmt::format("{}", own); }, value);
}

std::string spell_settings(const Settings& settings) {
  std::string text;
  for (const Setting& setting : kSettings) {
    const auto entry = settings.find(std::string{setting.name});
    if (entry == settings.end()) continue;
    text.append(text.empty() ? "" : ", ").append(setting.name);
    if (!std::holds_alternative<bool>(entry->second))
      text.append("=").append(spell_value(entry->second));
  }
  return text;
}

}  // namespace stoker::changes
