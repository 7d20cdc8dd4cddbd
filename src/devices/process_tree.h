#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>

#include "devices/kernel_files.h"
#include "devices/readings.h"

namespace stoker::devices {

/// Samples a process and its descendants through /proc. One that is orphaned stays in the tree.
class ProcessTree {
 public:
  /// `root` started at `started_ns`.
  ProcessTree(int root, std::int64_t started_ns, std::filesystem::path proc = "/proc");

  struct Sample {
    Readings all;  ///< With what processes used that have ended meanwhile.
    std::map<int, Readings> each;
  };
  /// Rates are since the call before.
  Sample sample(std::int64_t at_ns);

 private:
  struct Scheduling {
    double waited_ns = 0;  // For a core.
    double turns = 0;      // On one.
  };
  struct Member {
    Rates rates;
    std::map<std::string, Scheduling> threads;
    double faults_of_children = 0;  // Tells when it has waited for another.
    bool is_new = true;
  };

  void find_members();
  std::optional<Scheduling> scheduling_since_last(int pid, Member& member) const;

  std::filesystem::path proc_;
  std::int64_t last_ns_;
  std::map<int, int> parents_;  // Of every process on the host, so that each is read once.
  std::map<int, Member> members_;
  Rates whole_;
};

}  // namespace stoker::devices
