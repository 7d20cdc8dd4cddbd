#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>

#include "base/file_descriptor.h"
#include "base/files.h"
#include "base/quantities.h"
#include "base/temporary_folder.h"
#include "base/text.h"
#include "cli/answer.h"
#include "cli/commands.h"
#include "cli/flags.h"
#include "launch/errand.h"
#include "launch/slurm.h"
#include "report/spelling.h"
#include "report/watching.h"
#include "share/clusters.h"

namespace stoker::cli {
namespace {

constexpr const char* kExampleImage = "pytorch/pytorch";

struct SubmitFlags {
  std::string gpus = "1";
  std::string memory;
  std::string on = "local";
  int priority = 0;
  Words slurm;
  sharing::KubernetesPlace place{.queue = "default-queue"};
  bool detach = false;
  bool apply = false;
  bool json = false;
};

sharing::Ask ask_of(const SubmitFlags& flags) {
  if (!flags.memory.empty()) {
    const double bytes = parse_bytes(flags.memory, "--memory");
    if (bytes < 1e6)
      throw Error{"--memory " + flags.memory + " is less than a megabyte",
                  "Give its unit, as in 8GiB."};
    return {.memory_bytes = bytes};
  }
  std::string typed = flags.gpus;
  std::ranges::replace(typed, ',', '.');
  double gpus = leading_number<double>(typed).value_or(0);
  if (typed.ends_with('%')) gpus /= 100;
  if (contains(typed, "/")) gpus /= leading_number<double>(after(typed, "/")).value_or(0);
  const bool is_number = typed.find_first_not_of("0123456789./%") == std::string::npos;
  if (!is_number || std::isnan(gpus) || gpus < 0.001 || gpus > 1024 ||
      (gpus > 1 && gpus != std::floor(gpus))) {
    throw Error{"--gpus " + flags.gpus + " is neither whole GPUs nor a part of one",
                "Write it like 2, 0.5 or 1/3. For an amount of memory, use --memory 8GiB."};
  }
  return {.gpus = gpus};
}

void print_job(const sharing::QueuedJob& job) {
  report::Json json{{"schema", report::kSchema}};
  json.update(report::queued_job_json(job));
  print_json(json);
}

/// Returns in a process of its own session. The caller's exits once the returned pipe is written
/// to or, if it is closed first, as the other did.
FileDescriptor go_to_background() {
  std::array<int, 2> ends{};
  const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) throw Error{"cannot start a process: " + errno_text(errno), "Try again."};
  close(ends[child == 0 ? 0 : 1]);
  if (child == 0) {
    setsid();
    return FileDescriptor{ends[1]};
  }
  int status = 0;
  if (char sign = 0; read(ends[0], &sign, 1) != 1) waitpid(child, &status, 0);
  _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 2);
}

void leave_terminal(const sharing::QueuedJob& job, const SubmitFlags& flags,
                    const FileDescriptor& parent) {
  const std::string name = fmt::format("stoker-job-{}.log", job.id);
  const FileDescriptor log{::open(name.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)};
  if (!log)
    throw Error{"cannot write " + name + ": " + errno_text(errno),
                "Submit from a folder that you may write."};
  flags.json ? print_job(job) : print(STDOUT_FILENO, fmt::format("{}\n", job.id));
  tell(fmt::format("stoker: job {} is submitted. Its output goes to {}", job.id, name));
  dup2(FileDescriptor{::open("/dev/null", O_RDONLY | O_CLOEXEC)}.get(), STDIN_FILENO);
  dup2(log.get(), STDOUT_FILENO);
  dup2(log.get(), STDERR_FILENO);
  write_all(parent.get(), "!");
}

int submit_locally(const sharing::Submission& submission, const SubmitFlags& flags) {
  using Job = const sharing::QueuedJob&;
  const FileDescriptor parent = flags.detach ? go_to_background() : FileDescriptor{};
  const auto say = [](const std::string& text) { tell_at_length("stoker: " + text); };
  double quiet_until = 0;
  launch::Command trial;
  launch::exit_like(sharing::submit_here(
      submission,
      {.queued =
           [&](Job job) {
             if (flags.detach) leave_terminal(job, flags, parent);
           },
       .waits =
           [&](Job job) {
             if (monitor::unix_seconds() < quiet_until) return;
             quiet_until = monitor::unix_seconds() + 60;
             say(fmt::format("job {} waits: {}.", job.id, job.reason));
           },
       .starts = [&](Job job) { say(report::grant_text(job, sharing::add_fence(trial, 1, ""))); },
       .overruns =
           [&](Job job) {
             say(
                 fmt::format("warning: job {} takes {} by the driver's count, which is more than "
                             "its share. Its neighbours may run out.",
                             job.id, gibibytes(job.used_bytes.value_or(0))));
           },
       .ended =
           [&](Job job) {
             if (const std::string text = report::sharing_text(job); !text.empty()) say(text);
             if (!flags.json || flags.detach) return;
             try {
               print_job(job);
             } catch (const Error& error) {
               say(error.what());
             }
           }}));
}

int submit_on_slurm(const sharing::Submission& submission, const SubmitFlags& flags) {
  sharing::SlurmJob job = sharing::slurm_job(submission);
  job.options.insert(job.options.end(), flags.slurm.begin(), flags.slurm.end());
  tell_at_length(job.terms);
  if (flags.detach) {
    const std::string id = launch::submit_to_slurm(job.words, job.options, {}).number;
    flags.json ? print_json({{"schema", report::kSchema}, {"id", id}})
               : print(STDOUT_FILENO, id + "\n");
    return 0;
  }
  launch::Command srun{.words = {"srun", "--ntasks=1"}, .stdout_to_stderr = flags.json};
  for (const Words& more : {job.options, Words{"--"}, job.words})
    srun.words.insert(srun.words.end(), more.begin(), more.end());
  const launch::Ending ending = launch::run_job(srun, {});
  if (flags.json) print_json({{"schema", report::kSchema}, {"exit_status", ending.shell_status()}});
  launch::exit_like(ending);
}

int submit_on_kubernetes(const sharing::Submission& submission, SubmitFlags flags) {
  if (flags.priority != 0)
    throw Error{"Kubernetes has priority classes, not numbers",
                "Leave --priority out, and set priorityClassName in the Job."};
  if (flags.place.image.empty()) {
    if (flags.apply)
      throw Error{"the job has no image", "Name one that holds its code, with --image."};
    flags.place.image = kExampleImage;
    tell(fmt::format("stoker: the image is {}; name your own with --image.", kExampleImage));
  }
  if (!submission.ask.is_whole()) tell("stoker: KAI packs by this share, and does not enforce it.");
  const report::Json job = sharing::kubernetes_job(submission, flags.place);
  if (flags.apply) {
    const TemporaryFolder folder;
    write_whole(folder.path() / "job.json", report::json_text(job));
    const launch::Reply reply = launch::ask({"kubectl", "apply", "-f", folder.path() / "job.json"});
    if (!reply.succeeded)
      throw Error{"kubectl refused the job: " + std::string{before(reply.text, "\n")},
                  "Without --apply, the Job is printed."};
    tell(before(reply.text, "\n"));
  }
  if (flags.json || !flags.apply)
    print_json(flags.json ? report::Json{{"schema", report::kSchema}, {"job", job}} : job);
  return 0;
}

}  // namespace

Action add_submit(CLI::App& command) {
  const auto flags = std::make_shared<SubmitFlags>();
  CLI::Option* const gpus =
      command.add_option("--gpus", flags->gpus, "Whole GPUs, or a fraction of one (default: 1)")
          ->type_name("N");
  command.add_option("--memory", flags->memory, "So much of one GPU's memory instead, as in 8GiB")
      ->type_name("SIZE")
      ->excludes(gpus);
  command
      .add_option("--priority", flags->priority, "From -100 to 100; higher goes first (default: 0)")
      ->check(CLI::Range(-100, 100).description(""))
      ->type_name("N");
  command.add_flag("-d,--detach", flags->detach,
                   "Print the job's id and return; its output goes to a file");
  command.add_option("--on", flags->on, "Where (default: local)")
      ->transform(CLI::IsMember({"local", "slurm", "kubernetes"}, CLI::ignore_case));
  command.add_option("--slurm", flags->slurm, "An option for Slurm, as in --slurm=--partition=gpu")
      ->allow_extra_args(false)
      ->type_name("OPTION");
  command.add_option("--image", flags->place.image, "For Kubernetes: the container's image")
      ->type_name("NAME");
  command
      .add_option("--queue", flags->place.queue,
                  "For Kubernetes: KAI's queue (default: default-queue)")
      ->type_name("NAME");
  command.add_flag("--apply", flags->apply,
                   "For Kubernetes: hand the Job to kubectl, in place of printing it");
  add_json(command, flags->json);
  return [flags](const Words& job) {
    require_job(job, "submit");
    const sharing::Submission submission{job, ask_of(*flags), flags->priority, flags->json};
    if (flags->on == "kubernetes") return submit_on_kubernetes(submission, *flags);
    if (flags->apply || !flags->place.image.empty())
      throw Error{"--image and --apply are for Kubernetes", "Add --on kubernetes."};
    if (flags->on == "slurm") return submit_on_slurm(submission, *flags);
    if (!flags->slurm.empty()) throw Error{"--slurm is for Slurm", "Add --on slurm."};
    return submit_locally(submission, *flags);
  };
}

}  // namespace stoker::cli
