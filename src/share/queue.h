#pragma once

// One machine's queue: a folder with a file for each job. docs/sharing.md has the format.

#include <csignal>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <vector>

#include "base/file_descriptor.h"
#include "share/scheduler.h"

namespace stoker::sharing {

/// Everything here throws `Error`.
class Queue {
 public:
  /// STOKER_QUEUE, or else the machine's. With `create`, it is made if it is not there.
  explicit Queue(bool create);

  /// While it lives, no other process changes who has which GPU.
  class Turn {
   public:
    explicit Turn(const Queue& queue);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    Turn(Turn&&) = delete;
    Turn& operator=(Turn&&) = delete;
    ~Turn();

   private:
    FileDescriptor folder_;
    sigset_t mask_{};
  };

  /// By id.
  [[nodiscard]] std::vector<QueuedJob> jobs(bool ended_too) const;
  [[nodiscard]] std::optional<QueuedJob> job(std::int64_t id) const;
  [[nodiscard]] Quotas quotas() const;

  /// Gives the job its id. It lives while any process has the returned file open. Needs a `Turn`.
  [[nodiscard]] FileDescriptor add(QueuedJob& job) const;
  /// Sets fields of a job. False if its file is gone or may not be written.
  [[nodiscard]] bool update(std::int64_t id, const nlohmann::json& fields) const;
  void close(std::int64_t id) const;
  /// Closes this user's dead jobs, and removes those that ended long ago. Needs a `Turn`.
  void tidy() const;

  [[nodiscard]] std::filesystem::path file_of(std::int64_t id, std::string_view ending) const;

 private:
  std::filesystem::path folder_;
};

nlohmann::json grants_json(const std::vector<Grant>& grants);

}  // namespace stoker::sharing
