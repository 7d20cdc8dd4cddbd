#include "inject/recorder/writer.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>

#include "base/error.h"
#include "base/file_descriptor.h"
#include "inject/recorder/clock.h"

namespace stoker::recorder {
namespace {

using namespace std::chrono_literals;

// The most that `kill -9` can cost.
constexpr auto kFlushPeriod = 500ms;
// How long the job's exit may wait for the disk.
constexpr auto kCloseTimeout = 3s;
// 2 MB, and room for 16,000 steps a second of four phases each.
constexpr std::size_t kQueuedPhases = std::size_t{1} << 15U;

std::string host_name() {
  std::array<char, 256> name{};
  return gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "";
}

}  // namespace

void warn_once(const std::string& folder, std::string_view reason) {
  const std::string marker = folder + "/failed";
  const FileDescriptor file{::open(marker.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)};
  if (!file && errno == EEXIST) return;
  write_all(STDERR_FILENO,
            "stoker: warning: recording stopped (" + std::string{reason} + "). The job goes on.\n");
}

Writer::Writer(std::string folder)
    : folder_(std::move(folder)), host_(host_name()), phases_(kQueuedPhases) {
  records_.emplace_back(
      wire::Process{.pid = static_cast<std::uint64_t>(getpid()),
                    .clock_offset_ns = read_clock(CLOCK_REALTIME) - read_clock(CLOCK_MONOTONIC),
                    .host = host_});

  // The thread inherits a full mask, so it takes none of the job's signals, and a file size limit
  // fails its write instead of killing the job.
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  try {
    thread_ = std::thread{[this] { run(); }};
  } catch (...) {
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    throw;
  }
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
}

Writer::~Writer() {
  close();
  thread_.join();
}

void Writer::add(wire::Record record) {
  const std::scoped_lock lock{mutex_};
  if (!stopped_) records_.push_back(std::move(record));
}

void Writer::close() {
  std::unique_lock lock{mutex_};
  closing_ = true;
  changed_.notify_all();
  changed_.wait_for(lock, kCloseTimeout, [this] { return stopped_; });
}

void Writer::run() {
  pthread_setname_np(pthread_self(), "stoker-writer");
  wire::ChunkEncoder encoder;
  int error = append(wire::file_header());
  for (bool last = false; !last && error == 0;) {
    std::vector<wire::Record> records;
    {
      std::unique_lock lock{mutex_};
      last = changed_.wait_for(lock, kFlushPeriod, [this] { return closing_; });
      records.swap(records_);
    }
    for (const wire::Record& record : records) encoder.add(record);
    for (std::size_t i = 0; i < kQueuedPhases; ++i) {
      const std::optional<wire::Phase> phase = phases_.pop();
      if (!phase) break;
      encoder.add(*phase);
    }
    if (const std::uint64_t count = dropped_.exchange(0)) encoder.add(wire::Dropped{count});
    if (last) encoder.add(wire::End{});
    error = append(encoder.take_chunk());
  }
  if (error != 0) warn_once(folder_, "cannot write to " + folder_ + ": " + errno_text(error));

  const std::scoped_lock lock{mutex_};
  stopped_ = true;
  changed_.notify_all();
}

// The file is opened anew for each chunk: a job that closes or reuses descriptors cannot make us
// write into its files, and a network file system shows each chunk to readers on other hosts.
int Writer::append(std::string_view bytes) {
  if (bytes.empty()) return 0;
  constexpr int kFlags = O_WRONLY | O_APPEND | O_CLOEXEC;
  FileDescriptor file;
  if (!path_.empty()) file = FileDescriptor{::open(path_.c_str(), kFlags)};
  // A process id comes round again in a long run, and containers repeat them.
  for (int attempt = 0; path_.empty(); ++attempt) {
    const std::string path = folder_ + "/" + host_ + "-" + std::to_string(getpid()) +
                             (attempt > 0 ? "-" + std::to_string(attempt) : "") +
                             std::string{wire::kEventFileExtension};
    file = FileDescriptor{::open(path.c_str(), kFlags | O_CREAT | O_EXCL, 0666)};
    if (file) path_ = path;
    if (!file && errno != EEXIST) break;
  }
  return file && write_all(file.get(), bytes) ? 0 : errno;
}

}  // namespace stoker::recorder
