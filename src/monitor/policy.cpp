#include "monitor/policy.h"

#include "base/near_miss.h"
#include "base/quantities.h"
#include "base/settings_file.h"
#include "devices/processes.h"
#include "monitor/web_client.h"

namespace stoker::monitor {
namespace {

constexpr const char* kPolicyExample =
    R"(A policy is TOML in UTF-8: a line [[policy]], then lines such as when = "idle" and for = "30m".)";

std::string text_at(const toml::node& node, const std::string& key) {
  if (!node.is_string()) throw fault_at(node, key + " takes a text", "Put it in quotes.");
  return node.value_or(std::string{});
}

std::vector<std::string> texts_at(const toml::node& node, const std::string& key) {
  if (!node.is_array()) return {text_at(node, key)};
  std::vector<std::string> texts;
  for (const toml::node& item : *node.as_array()) texts.push_back(text_at(item, key));
  return texts;
}

double seconds_at(const toml::node& node, const std::string& key) {
  const std::string typed =
      node.is_number() ? fmt::format("{}", node.value_or(0.0)) : text_at(node, key);
  return seconds_of(parse_duration(typed, place_of(node) + ": " + key));
}

bool switch_at(const toml::node& node, const std::string& key) {
  if (!node.is_boolean())
    throw fault_at(node, key + " is true or false", "Write one of those, without quotes.");
  return node.value_or(false);
}

Condition condition_at(const toml::node& node) {
  const std::string typed = letters_of(text_at(node, "when"));
  for (const Condition condition : kEvery<Condition>) {
    const std::string name = letters_of(kConditionNames[condition]);
    if (is_one_of(typed, {name, "likely" + name, "too" + name, "heldbut" + name})) return condition;
  }
  throw fault_at(node, "there is no such condition",
                 suggestion(typed, {kConditionNames.values.begin(), kConditionNames.values.end()}));
}

void read_setting(Policy& policy, const std::string& key, const toml::node& node) {
  if (key == "name") {
    policy.name = text_at(node, key);
  } else if (key == "when") {
    policy.when = condition_at(node);
  } else if (key == "for" || key == "grace") {
    (key == "for" ? policy.for_seconds : policy.grace_seconds) = seconds_at(node, key);
  } else if (key == "above") {
    policy.limit =
        node.is_number() ? node.value<double>() : leading_number<double>(text_at(node, key));
    if (!(policy.limit >= 0.0)) throw fault_at(node, "above takes a number", "Write: above = 85");
  } else if (key == "except_users") {
    policy.except_users = texts_at(node, key);
  } else if (key == "webhook") {
    policy.webhook = text_at(node, key);
    if (!is_web_address(policy.webhook))
      throw fault_at(node, "the webhook is no web address", "Begin it with https:// or http://");
  } else if (key == "command") {
    policy.command = texts_at(node, key);
    if (node.is_string()) policy.command.insert(policy.command.begin(), {"/bin/sh", "-c"});
  } else if (key == "end_job" || key == "dry_run") {
    (key == "end_job" ? policy.end_job : policy.dry_run) = switch_at(node, key);
  } else {
    throw fault_at(node, key + " is not a part of a policy",
                   suggestion(key, {"name", "when", "for", "above", "except_users", "webhook",
                                    "command", "end_job", "grace", "dry_run"}));
  }
}

Policy policy_at(const toml::node& node) {
  if (!node.is_table()) throw fault_at(node, "this is no policy", kPolicyExample);
  Policy policy;
  std::vector<std::string> keys;
  for (const auto& [key, value] : *node.as_table())
    read_setting(policy, keys.emplace_back(setting_name(key.str())), value);
  const auto lacks = [&](const char* key) { return std::ranges::count(keys, key) == 0; };
  if (lacks("when"))
    throw fault_at(node, "this policy does not say when",
                   "Add when = \"idle\", \"hung\", \"over-quota\" or \"hot\".");
  const bool needs_limit = policy.when == Condition::kHot || policy.when == Condition::kOverQuota;
  if (needs_limit && !policy.limit) {
    throw fault_at(node, "this policy has no limit",
                   "Add above = N, in degrees Celsius or in GPUs for one user.");
  }
  if (!needs_limit && policy.limit)
    throw fault_at(node, "above is only for \"hot\" and \"over-quota\"", "Remove it.");
  if (lacks("for") && (policy.when == Condition::kIdle || policy.end_job))
    throw fault_at(node, "this policy does not say for how long",
                   "Add a line such as for = \"30m\".");
  for (const std::string& user : policy.except_users) {
    if (policy.end_job && !devices::is_user(user))
      throw fault_at(node, "there is no user " + user + " to spare",
                     "Mend the name in except_users.");
  }
  if (policy.name.empty()) policy.name = kConditionNames[policy.when];
  return policy;
}

}  // namespace

std::vector<Policy> read_policies(const std::filesystem::path& file) {
  std::vector<Policy> policies;
  const toml::table top = read_settings(file, kPolicyExample);
  for (const auto& [key, node] : top) {
    if (!is_one_of(setting_name(key.str()), {"policy", "policies"}))
      throw fault_at(node, fmt::format("{} stands outside a policy", key.str()), kPolicyExample);
    if (!node.is_array()) {
      policies.push_back(policy_at(node));
      continue;
    }
    for (const toml::node& one : *node.as_array()) policies.push_back(policy_at(one));
  }
  if (policies.empty()) throw Error{file.string() + " has no policy", kPolicyExample};
  return policies;
}

}  // namespace stoker::monitor
