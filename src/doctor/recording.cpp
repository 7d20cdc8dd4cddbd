#include <fmt/format.h>
#include <csignal>

#include <map>

#include "base/temporary_folder.h"
#include "doctor/checks.h"
#include "launch/recording.h"
#include "wire/decoder.h"
#include "wire/folder.h"

namespace stoker::doctor {
namespace {

constexpr const char* kJob =
    "import sys; 'stoker_hooks' in sys.modules and __import__('stoker_hooks.self_test')";

struct Seen {
  launch::Ending ending;
  std::map<std::string, std::string> settings;
  bool worker_stacks = false;
  std::size_t kernels = 0;

  void add(const wire::Record& record) {
    if (const auto* attribute = std::get_if<wire::Attribute>(&record)) {
      if (attribute->scope == wire::Scope::kProcess) settings[attribute->key] = attribute->value;
    } else if (const auto* sample = std::get_if<wire::StackSample>(&record)) {
      worker_stacks = worker_stacks || sample->loader != 0;
    } else if (const auto* work = std::get_if<wire::GpuWork>(&record)) {
      kernels += work->type == wire::WorkType::kKernel ? 1 : 0;
    }
  }
};

Seen record_small_job(const std::string& python) {
  const TemporaryFolder folder;
  launch::Command command{.words = {python, "-c", kJob}, .stdout_to_stderr = true};
  const auto recording = launch::NewRecording::at(folder.path() / "run", command.words);
  recording.attach_to(command, wire::Detail::kAll);
  Seen seen{.ending = launch::run_job(command, {})};
  for (const std::filesystem::path& file : wire::event_files(recording.folder()))
    wire::EventFile{file}.read_rest([&](const wire::Record& record) { seen.add(record); });
  return seen;
}

Check check_stacks(Seen& seen) {
  if (seen.settings["stacks"] != "1") {
    return {
        "stacks", Status::kProblem,
        "this Python's stacks cannot be read, so slow lines will not be named",
        "It takes CPython 3.9 to 3.14 with the GIL, and a sandbox that allows process_vm_readv."};
  }
  if (seen.settings["torch"].empty()) return {"stacks", Status::kOk, "slow lines can be named"};
  if (seen.worker_stacks)
    return {"stacks", Status::kOk, "slow lines can be named, in a loader's workers too"};
  return {"stacks", Status::kProblem, "slow lines can be named, but not in a loader's workers",
          "A process has to be allowed to read its children: kernel.yama.ptrace_scope of 0 or 1."};
}

Check check_cuda(Seen& seen) {
  if (seen.kernels > 0)
    return {"cuda", Status::kOk, "kernels are traced, with " + seen.settings["cupti"]};
  if (seen.settings["cuda"] != "1") {
    return {"cuda", Status::kAbsent, "PyTorch has no GPU here, so tracing one was not tried",
            "On a machine with a GPU, install a CUDA build of PyTorch."};
  }
  const std::string& problem = seen.settings["gpu_problem"];
  return {"cuda", Status::kProblem,
          problem.empty() ? "a kernel ran, but was not traced"
                          : "kernels are not traced, as " + problem,
          "Unset CUDA_INJECTION64_PATH, and run under no other profiler or debugger. If CUPTI is "
          "missing, "
          "install nvidia-cuda-cupti (for CUDA 12: nvidia-cuda-cupti-cu12), or set CUDA_HOME."};
}

}  // namespace

std::vector<Check> check_recording(const std::string& python) {
  Seen seen;
  try {
    seen = record_small_job(python);
  } catch (const launch::CannotStart& error) {
    return {
        {"python", Status::kProblem, error.what(), "Name the job's interpreter with --python."}};
  }
  if (seen.ending.signal == SIGINT || seen.ending.signal == SIGTERM) launch::exit_like(seen.ending);
  if (seen.settings["python"].empty()) {
    return {{"python", Status::kProblem, "the hooks did not reach " + python,
             "They need Python 3.9 or later that honours PYTHONPATH."}};
  }
  const std::string& torch = seen.settings["torch"];
  return {{"python", Status::kOk, "the hooks reach " + seen.settings["python"]},
          torch.empty()
              ? Check{"pytorch", Status::kAbsent, "it cannot import PyTorch",
                      "Activate the job's environment, or name its interpreter with --python."}
              : Check{"pytorch", Status::kOk, "PyTorch " + torch + " is recorded"},
          check_stacks(seen),
          check_cuda(seen)};
}

}  // namespace stoker::doctor
