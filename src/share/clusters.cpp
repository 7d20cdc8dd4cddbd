#include "share/clusters.h"

#include <fmt/format.h>

#include <random>

#include "base/text.h"
#include "launch/errand.h"
#include "usage/state.h"

namespace stoker::sharing {
namespace {

/// The sum of "gpu:2", "gpu:a100:4(S:0-1)" and the like.
double count_of(std::string_view resources, std::string_view name) {
  double count = 0;
  for (; !resources.empty(); resources = after(resources, ",")) {
    const std::string_view one = before(before(resources, ","), "(");
    if (before(one, ":") == name)
      count += leading_number<double>(one.substr(one.rfind(':') + 1)).value_or(1);
  }
  return count;
}

/// Of the nodes that have most, so that the share is nowhere smaller than was asked.
double most_shards_of_gpu() {
  const launch::Reply reply = launch::ask({"sinfo", "--noheader", "--format=%G"});
  if (!reply.succeeded)
    throw Error{"Slurm does not answer: " + std::string{before(reply.text, "\n")},
                "Check that sinfo works."};
  double most = 0;
  for (const std::string_view resources : lines_of(reply.text)) {
    if (const double gpus = count_of(resources, "gpu"); gpus > 0)
      most = std::max(most, std::floor(count_of(resources, "shard") / gpus));
  }
  if (most == 0) {
    throw Error{"no node of this Slurm cluster has shards, so it cannot give a part of a GPU",
                "Ask for whole GPUs, or have its administrator add shard to GresTypes."};
  }
  return most;
}

std::string random_suffix() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

}  // namespace

SlurmJob slurm_job(const Submission& submission) {
  const Ask& ask = submission.ask;
  if (ask.memory_bytes) {
    throw Error{"Slurm does not know its GPUs' memory", "Ask for a fraction, as in --gpus 0.25"};
  }
  SlurmJob job{.words = submission.words};
  if (submission.priority != 0)
    job.options.push_back(fmt::format("--nice={}", -submission.priority));
  if (ask.is_whole()) {
    job.options.push_back(fmt::format("--gres=gpu:{}", ask.devices()));
    job.terms = fmt::format("It asks Slurm for {}.", counted(ask.devices(), "whole GPU"));
    return job;
  }
  const double all = most_shards_of_gpu();
  const double shards = std::ceil((ask.gpus * all) - 1e-9);
  job.options.push_back(fmt::format("--gres=shard:{}", shards));
  launch::Command fenced;
  const bool is_held = add_fence(fenced, shards / all, "/tmp/stoker-memory-" + random_suffix());
  std::vector<std::string> prefix{"env"};
  for (const auto& [name, value] : fenced.environment)
    prefix.push_back(fmt::format("{}={}", name, value));
  if (is_held) job.words.insert(job.words.begin(), prefix.begin(), prefix.end());
  job.terms = fmt::format(
      "It asks Slurm for {} of a GPU's {} shards. {} Compute time is not limited.", shards, all,
      is_held ? "Its CUDA allocations are held to that share, if the node has this stoker at the "
                "same path."
              : "Nothing holds it to that share of the memory.");
  return job;
}

nlohmann::ordered_json kubernetes_job(const Submission& submission, const KubernetesPlace& place) {
  using Json = nlohmann::ordered_json;
  Json container{{"name", "job"}, {"image", place.image}, {"command", Json::array()}};
  for (const std::string& word : submission.words) {
    // Kubernetes expands $(NAME), and takes $$ for $.
    std::string literal;
    for (const char c : word) literal.append(c == '$' ? 2 : 1, c);
    container["command"].push_back(literal);
  }
  const Json labels{{"kai.scheduler/queue", place.queue}};
  Json pod{{"labels", labels}};
  const Ask& ask = submission.ask;
  if (ask.memory_bytes) {
    pod["annotations"]["gpu-memory"] =
        fmt::format("{:.0f}", std::ceil(*ask.memory_bytes / usage::kMebibyte));
  } else if (ask.is_whole()) {
    container["resources"]["limits"]["nvidia.com/gpu"] = ask.devices();
  } else {
    pod["annotations"]["gpu-fraction"] = fmt::format("{}", ask.gpus);
  }
  const Json runs{{"schedulerName", "kai-scheduler"},
                  {"restartPolicy", "Never"},
                  {"containers", Json::array({container})}};
  return {{"apiVersion", "batch/v1"},
          {"kind", "Job"},
          {"metadata", {{"name", "stoker-" + random_suffix()}, {"labels", labels}}},
          {"spec", {{"backoffLimit", 0}, {"template", {{"metadata", pod}, {"spec", runs}}}}}};
}

}  // namespace stoker::sharing
