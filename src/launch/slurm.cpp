#include "launch/slurm.h"

#include "base/text.h"
#include "devices/kernel_files.h"
#include "launch/errand.h"

namespace stoker::launch {

std::string submit_to_slurm(const std::vector<std::string>& words,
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
  for (const std::string_view line : devices::lines_of(reply.text)) {
    if (reply.succeeded && leading_number(line)) return std::string{before(line, ";")};
  }
  throw Error{"Slurm refused the job: " + std::string{before(reply.text, "\n")},
              "Give what your cluster asks for with --slurm, as in --slurm=--partition=gpu."};
}

bool is_in_slurm(const std::string& id) {
  const Reply reply = ask({"squeue", "--noheader", "--format=%i", "--jobs=" + id});
  return reply.succeeded ? contains(reply.text, id) : !contains(reply.text, "Invalid job id");
}

void cancel_in_slurm(const std::string& id) { ask({"scancel", id}); }

}  // namespace stoker::launch
