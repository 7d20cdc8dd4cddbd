#include "launch/shared_job.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"

namespace stoker::launch {
namespace {

/// Of "--flag value" or "--flag=value", with "_" for "-" or not. Empty if it is absent.
std::string value_of(const std::vector<std::string>& words, std::string_view flag) {
  for (auto word = words.begin(); word != words.end(); ++word) {
    std::string name{before(*word, "=")};
    std::ranges::replace(name, '_', '-');
    if (name != flag) continue;
    if (contains(*word, "=")) return std::string{after(*word, "=")};
    return word + 1 == words.end() ? "" : word[1];
  }
  return {};
}

bool is_several(std::string_view count) { return !is_one_of(count, {"", "0", "1", "1:1"}); }

}  // namespace

std::optional<SharedJob> shared_job(const std::vector<std::string>& words,
                                    const std::function<std::string(const char*)>& variable) {
  std::string step;
  if (is_several(variable("SLURM_STEP_NUM_TASKS"))) {
    step = fmt::format("Slurm step {}.{}, restart {}: ", variable("SLURM_JOB_ID"),
                       variable("SLURM_STEP_ID"), variable("SLURM_RESTART_COUNT"));
  }
  std::string meeting;
  if (is_several(value_of(words, "--nnodes")) || is_several(value_of(words, "--num-machines"))) {
    for (const char* flag : {"--rdzv-endpoint", "--rdzv-id", "--master-addr", "--master-port",
                             "--main-process-ip", "--main-process-port"}) {
      if (const std::string value = value_of(words, flag); !value.empty()) meeting += value + " ";
    }
  } else if (is_several(variable("WORLD_SIZE")) && !variable("MASTER_ADDR").empty()) {
    meeting = fmt::format("{} {} {}", variable("MASTER_ADDR"), variable("MASTER_PORT"),
                          variable("TORCHELASTIC_RUN_ID"));
  }
  if (step.empty() && meeting.empty()) return std::nullopt;
  // Tasks of one step that meet nowhere are one job only if they run one command.
  if (meeting.empty()) meeting = fmt::format("{}", fmt::join(words, " "));
  return SharedJob{step + meeting, !step.empty()};
}

}  // namespace stoker::launch
