#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "base/file_descriptor.h"

namespace stoker::launch {

/// Tells a signal that was sent to us alone from one sent to the whole job.
///
/// The kernel does not say which it was, and passing on the second kind would deliver it twice. So
/// a sleeping process stands beside the job, in its group and with its command line: whatever
/// reaches it, from a terminal, `killpg`, `pkill` or Slurm, has reached the job.
class Witness {
 public:
  /// The signals to be asked about must be blocked.
  explicit Witness(const std::vector<std::string>& job_words);
  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;
  Witness(Witness&&) = delete;
  Witness& operator=(Witness&&) = delete;
  ~Witness();

  /// Waits briefly, as some senders go through the processes one by one. False if it cannot tell.
  bool also_received(int signal);

 private:
  FileDescriptor socket_;
  pid_t pid_ = -1;
};

}  // namespace stoker::launch
