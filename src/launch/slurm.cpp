#include "launch/slurm.h"

#include "base/text.h"
#include "launch/errand.h"

namespace stoker::launch {

namespace {

Reply ask_about(const SlurmId& id, std::vector<std::string> words) {
  if (!id.cluster.empty()) words.insert(words.begin() + 1, "--clusters=" + id.cluster);
  return ask(words);
}

}  // namespace

SlurmId submit_to_slurm(const std::vector<std::string>& words,
                        const std::vector<std::string>& options,
                        const std::filesystem::path& output) {
  // In a file's name, Slurm expands what follows a "%".
  std::string pattern;
  for (const char c : output.string()) pattern.append(c == '%' ? 2 : 1, c);
  std::vector<std::string> sbatch{"sbatch", "--parsable"};
  if (!pattern.empty()) sbatch.push_back("--output=" + pattern);
  sbatch.insert(sbatch.end(), options.begin(), options.end());
  sbatch.push_back("--wrap=exec " + shell_command(words));
  const Reply reply = ask(sbatch);
  for (const std::string_view line : lines_of(reply.text)) {
    if (reply.succeeded && leading_number(line))
      return {std::string{before(line, ";")}, std::string{after(line, ";")}};
  }
  throw Error{"Slurm refused the job: " + std::string{before(reply.text, "\n")},
              "Give what your cluster asks for with --slurm, as in --slurm=--partition=gpu."};
}

bool is_in_slurm(const SlurmId& id) {
  const Reply reply = ask_about(id, {"squeue", "--noheader", "--format=%i", "--jobs=" + id.number});
  return reply.succeeded ? contains(reply.text, id.number)
                         : !contains(reply.text, "Invalid job id");
}

void cancel_in_slurm(const SlurmId& id) { ask_about(id, {"scancel", id.number}); }

}  // namespace stoker::launch
