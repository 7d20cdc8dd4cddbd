#pragma once

// The same request, in a cluster's terms. Everything here throws `Error`.

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "share/local.h"

namespace stoker::sharing {

struct SlurmJob {
  std::vector<std::string> options;  ///< For sbatch and srun alike.
  std::vector<std::string> words;
  std::string terms;  ///< What it gets and what holds it to that, in a sentence or two.
};

/// For a part of a GPU, it asks Slurm how many shards a GPU has.
SlurmJob slurm_job(const Submission& submission);

struct KubernetesPlace {
  std::string image;
  std::string queue;
};

/// A Job for the KAI scheduler.
nlohmann::ordered_json kubernetes_job(const Submission& submission, const KubernetesPlace& place);

}  // namespace stoker::sharing
