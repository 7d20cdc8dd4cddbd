#include "wire/appender.h"

#include <fcntl.h>

#include "base/clock.h"
#include "base/file_descriptor.h"
#include "base/host.h"
#include "wire/encoder.h"

namespace stoker::wire {
namespace {

constexpr int kFlags = O_WRONLY | O_APPEND | O_CLOEXEC;

}  // namespace

int Appender::create() {
  const Process process{.pid = static_cast<std::uint64_t>(getpid()),
                        .clock_offset_ns = read_clock(CLOCK_REALTIME) - now_ns(),
                        .host = host_name()};
  ChunkEncoder encoder;
  encoder.add(process);
  // A process id comes round again in a long run, and containers repeat them.
  for (int attempt = 0;; ++attempt) {
    const std::string path = folder_ + "/" + process.host + "-" + std::to_string(process.pid) +
                             (attempt > 0 ? "-" + std::to_string(attempt) : "") +
                             std::string{extension_};
    const FileDescriptor file{::open(path.c_str(), kFlags | O_CREAT | O_EXCL, 0666)};
    if (!file && errno == EEXIST) continue;
    if (!file || !write_all(file.get(), file_header() + encoder.take_chunks())) return errno;
    path_ = path;
    return 0;
  }
}

// The file is opened anew each time: a job that closes or reuses descriptors cannot make us write
// into its files, and a network file system shows each chunk to readers on other hosts.
int Appender::append(std::string_view chunks) {
  if (const int error = path_.empty() ? create() : 0; error != 0 || chunks.empty()) return error;
  const FileDescriptor file{::open(path_.c_str(), kFlags)};
  return file && write_all(file.get(), chunks) ? 0 : errno;
}

}  // namespace stoker::wire
