#include "monitor/responder.h"

#include <fcntl.h>
#include <fmt/ranges.h>

#include <array>
#include <csignal>
#include <nlohmann/json.hpp>

#include "base/file_descriptor.h"
#include "base/text.h"
#include "base/utf8.h"
#include "monitor/web_client.h"

namespace stoker::monitor {
namespace {

constexpr std::size_t kMostWaitingIncidents = 256;
constexpr Duration kLongestHook = std::chrono::seconds{60};
constexpr std::array kStageNames{"alert", "warning", "end", "kill"};

/// Only on a terminal: a file or a pipe is the job's own.
void warn_on_terminal(int pid, const std::string& text) {
  std::error_code ignored;
  const std::string device =
      std::filesystem::read_symlink(fmt::format("/proc/{}/fd/2", pid), ignored);
  if (!device.starts_with("/dev/pts/") || contains(device, "..")) return;
  const FileDescriptor terminal{
      ::open(device.c_str(), O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC)};
  write_all(terminal.get(), "\r\nstoker: " + printable(text) + "\r\n");
}

/// Chat services read these as markup.
std::string chat_text(const std::string& text) {
  std::string safe;
  for (const char c : text)
    safe += c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '&' ? "&amp;" : std::string{c};
  return safe;
}

}  // namespace

Responder::Responder(std::function<void(const std::string&)> log)
    : log_(std::move(log)), thread_([this] { work(); }) {}

Responder::~Responder() {
  {
    const std::scoped_lock lock{mutex_};
    stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void Responder::respond(Incident incident) {
  const std::string& name = incident.policy->name;
  log_(fmt::format("policy {}: {}.", name, incident.message));
  for (const devices::ProcessId& process : incident.targets) {
    if (incident.stage == Incident::Stage::kWarning) {
      warn_on_terminal(process.pid, incident.message);
    } else if (!devices::send_signal(process,
                                     incident.stage == Incident::Stage::kEnd ? SIGTERM : SIGKILL)) {
      log_(fmt::format("policy {}: pid {} has gone, or is not ours to signal.", name, process.pid));
    }
  }
  const std::scoped_lock lock{mutex_};
  if (waiting_.size() < kMostWaitingIncidents) waiting_.push_back(std::move(incident));
  changed_.notify_one();
}

void Responder::notify(const Incident& incident) const {
  const Policy& policy = *incident.policy;
  const char* const stage = kStageNames.at(static_cast<std::size_t>(incident.stage));
  const auto attempt = [&](const char* what, const auto& action) {
    launch::Reply reply;
    try {
      reply = action();
    } catch (const Error& error) {
      reply.text = error.what();
    }
    if (!reply.succeeded)
      log_(fmt::format("policy {}: its {} failed. {}", policy.name, what,
                       before(reply.text, "\n").substr(0, 200)));
  };
  if (!policy.webhook.empty()) {
    const nlohmann::ordered_json body{{"schema", 1},
                                      {"text", chat_text(incident.host + ": " + incident.message)},
                                      {"policy", policy.name},
                                      {"when", kConditionNames[policy.when]},
                                      {"stage", stage},
                                      {"dry_run", policy.dry_run},
                                      {"host", incident.host},
                                      {"gpus", incident.gpus},
                                      {"users", incident.users},
                                      {"pids", incident.pids}};
    attempt("webhook", [&] {
      return fetch(
          policy.webhook,
          {{"header", "Content-Type: application/json"},
           {"data-raw", body.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace)},
           {"max-time", "10"},
           {"retry", "2"},
           {"output", "/dev/null"},
           {"fail", ""}});
    });
  }
  if (policy.command.empty()) return;
  const launch::Command hook{policy.command,
                             {{"STOKER_POLICY", policy.name},
                              {"STOKER_STAGE", stage},
                              {"STOKER_DRY_RUN", policy.dry_run ? "1" : ""},
                              {"STOKER_MESSAGE", incident.message},
                              {"STOKER_GPUS", fmt::format("{}", fmt::join(incident.gpus, " "))},
                              {"STOKER_USERS", fmt::format("{}", fmt::join(incident.users, ","))},
                              {"STOKER_PIDS", fmt::format("{}", fmt::join(incident.pids, " "))}}};
  attempt("command", [&] { return launch::ask_within(hook, kLongestHook); });
}

void Responder::work() {
  std::unique_lock lock{mutex_};
  while (true) {
    changed_.wait(lock, [&] { return stopping_ || !waiting_.empty(); });
    if (stopping_) return;
    const Incident incident = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    notify(incident);
    lock.lock();
  }
}

}  // namespace stoker::monitor
