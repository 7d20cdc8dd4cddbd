#pragma once

// The jobs under `stoker run` on this host, as far as they are ours to see.

#include <cstdint>
#include <future>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "devices/processes.h"
#include "monitor/follower.h"

namespace stoker::monitor {

struct TopFinding {
  std::string id;
  std::string title;
  std::optional<double> predicted_speedup;
};

struct RecordedJob {
  std::string recording;
  int pid = 0;
  std::string user;
  std::string command;
  std::optional<analysis::Progress> progress;  ///< Its samples are those of all its ranks here.
  double seconds_since_step = 0;
  bool steps_go_on = false;
  bool has_stalled = false;
  std::optional<TopFinding> finding;
};

/// Findings take an analysis of the whole recording.
enum class Findings : std::uint8_t { kNone, kInBackground, kAtOnce };

class RecordedJobs {
 public:
  explicit RecordedJobs(Findings findings) : findings_(findings) {}

  std::vector<RecordedJob> sample();

 private:
  struct Followed {
    RecordedJob job;
    devices::ProcessId process;
    std::map<std::filesystem::path, Follower> files;
    std::future<std::optional<TopFinding>> diagnosis;
    std::int64_t diagnose_at_ns = 0;
  };

  void discover();
  void adopt(int pid, const std::string& recording);
  static void follow(Followed& followed);
  void diagnose(Followed& followed) const;

  Findings findings_;
  std::map<int, int> looks_;  // At each process, whose variables change when it starts a program.
  std::int64_t discover_at_ns_ = 0;
  std::map<std::string, Followed> by_recording_;
};

/// A process's command, without secrets and of a bounded length.
std::string shown_command(int pid);

}  // namespace stoker::monitor
