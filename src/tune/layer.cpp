#include "tune/layer.h"

#include <pwd.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/text.h"
#include "launch/errand.h"
#include "launch/recording.h"

namespace stoker::tune {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> caches() {
  const fs::path home = variable("HOME");
  const fs::path cache =
      variable("XDG_CACHE_HOME").empty() ? home / ".cache" : fs::path{variable("XDG_CACHE_HOME")};
  const passwd* const user = getpwuid(getuid());  // NOLINT(concurrency-mt-unsafe): only here.
  std::string name = user == nullptr ? "" : user->pw_name;
  for (const char* said : {"USERNAME", "USER", "LOGNAME"})
    name = variable(said).empty() ? name : variable(said);
  std::vector<fs::path> folders{home / ".triton", home / ".nv",
                                fs::temp_directory_path() / ("torchinductor_" + name)};
  for (const char* own : {"torch", "torch_extensions", "huggingface", "miopen", "jax"})
    folders.push_back(cache / own);
  for (const char* said : {"TORCH_HOME", "TORCH_EXTENSIONS_DIR", "TORCHINDUCTOR_CACHE_DIR",
                           "TRITON_CACHE_DIR", "CUDA_CACHE_PATH", "HF_HOME", "HF_HUB_CACHE",
                           "HF_DATASETS_CACHE", "JAX_COMPILATION_CACHE_DIR"})
    folders.emplace_back(variable(said));
  return folders;
}

}  // namespace

void refuse_launchers(const std::string& program) {
  const std::string name = fs::path{program}.filename().string();
  if (!is_one_of(name, {"docker", "podman", "ssh", "sudo", "sbatch", "srun", "kubectl", "apptainer",
                        "singularity"}))
    return;
  throw Error{"a job started by " + name + " cannot be kept from changing your files",
              "Run stoker inside it instead, in front of the training command."};
}

void keep_in_layer(launch::Command& command, const fs::path& layer, const fs::path& shared) {
  refuse_launchers(command.words.front());
  const std::string library = (launch::private_folder() / "libstoker_sandbox.so").string();
  fs::create_directories(layer);
  std::string setting = fs::canonical(layer).string();
  if (!fs::exists(library) || contains_any(library, {" ", ":"}) || contains(setting, ":")) {
    throw Error{
        "trials cannot be kept from changing your files, with " + library + " and " + setting,
        "Install stoker in a path without spaces or colons, and give -o one without colons."};
  }
  // The stand-in for the whole file system; see src/sandbox/layer.h.
  fs::create_symlink("/.//./", layer / "root");

  std::vector<fs::path> folders = caches();
  folders.push_back(shared);
  const std::string here = fs::current_path().string() + "/";
  for (const fs::path& folder : folders) {
    if (folder.empty()) continue;
    std::error_code error;
    std::string real = fs::weakly_canonical(fs::absolute(folder), error).string();
    if (real.ends_with('/')) real.pop_back();
    // A cache that holds the job's own folder is no cache.
    if (error || here.starts_with(real + "/") || contains(real, ":")) continue;
    if (folder.parent_path().filename() == ".cache")
      fs::create_directory(folder.parent_path(), error);
    setting.append(":").append(real);
  }

  const std::string preloaded = variable("LD_PRELOAD");
  command.environment.insert(
      {{"STOKER_LAYER", setting},
       {"LD_PRELOAD", library + (preloaded.empty() ? "" : ":") + preloaded},
       {"WANDB_MODE", "disabled"},
       {"MLFLOW_TRACKING_URI", "sqlite:///" + here + "stoker-trial-mlflow.db"},
       {"NEPTUNE_MODE", "debug"},
       {"COMET_MODE", "DISABLED"},
       {"COMET_START_ONLINE", "0"},
       {"CLEARML_OFFLINE_MODE", "1"}});
}

}  // namespace stoker::tune
