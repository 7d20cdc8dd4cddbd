#include "tune/mlperf_log.h"

#include <cmath>
#include <functional>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "import/files/byte_stream.h"
#include "wire/folder.h"

namespace stoker::tune {
namespace {

constexpr std::string_view kLogMark = ":::MLLOG";
constexpr std::size_t kLongestLogLine = 1 << 20;
// A log says what it is long before this.
constexpr std::size_t kBytesToRecognise = 4 << 20;

/// Calls `take(line)` until it returns false.
void read_lines(const std::filesystem::path& file,
                const std::function<bool(std::string_view)>& take) {
  import::ByteStream stream{file};
  std::string text;
  std::vector<char> block(1 << 16);
  while (const std::size_t size = stream.read(block)) {
    text.append(block.data(), size);
    const std::size_t whole = text.size() > kLongestLogLine ? text.size() : text.rfind('\n') + 1;
    for (const std::string_view line : lines_of(std::string_view{text}.substr(0, whole))) {
      if (!take(line)) return;
    }
    text.erase(0, whole);
  }
  take(text);
}

bool is_mlperf_log(const std::filesystem::path& file) {
  bool found = false;
  std::size_t seen = 0;
  if (!std::filesystem::is_regular_file(file)) return false;
  read_lines(file, [&](std::string_view line) {
    found = contains(line, kLogMark);
    seen += line.size() + 1;
    return !found && seen < kBytesToRecognise;
  });
  return found;
}

/// A file may hold several runs, and each rank may repeat a line.
class LogReader {
 public:
  explicit LogReader(std::string path) : path_(std::move(path)) {}

  void add(std::string_view line) {
    const std::string_view text = after(line, kLogMark);
    if (text.empty()) return;
    has_marks_ = true;
    // Other output may follow on the same line.
    const auto event = nlohmann::json::parse(text.substr(0, text.rfind('}') + 1), nullptr, false);
    const auto field = [&](const char* pointer) {
      const nlohmann::json::json_pointer at{pointer};
      return event.is_object() && event.contains(at) ? event.at(at) : nlohmann::json{};
    };
    const nlohmann::json key = field("/key");
    if (key == "submission_benchmark" && field("/value").is_string())
      benchmark_ = field("/value").get<std::string>();
    if (!field("/time_ms").is_number()) return;
    const double seconds = field("/time_ms").get<double>() / 1e3;
    if (key == "init_start" && started_ && seconds > *started_) close("incomplete", std::nullopt);
    if (key == "run_start" && !started_) started_ = seconds;
    if (key == "run_stop" && started_) {
      const nlohmann::json status = field("/metadata/status");
      close(status.is_string() ? ascii_lower(status.get<std::string>()) : "aborted",
            std::round((seconds - *started_) * 1e3) / 1e3);
    }
  }

  std::vector<ScoredRun> finish() && {
    if (!has_marks_) {
      throw Error{
          path_ + " is no MLPerf log: it has no line with :::MLLOG",
          "Give stoker logs of MLPerf Training, saved as plain text, or its own recordings."};
    }
    if (started_ || runs_.empty()) close("incomplete", std::nullopt);
    for (ScoredRun& run : runs_) run.benchmark = run.benchmark ? run.benchmark : benchmark_;
    return std::move(runs_);
  }

 private:
  void close(std::string status, std::optional<double> seconds) {
    runs_.push_back({path_, benchmark_, std::move(status), seconds});
    started_.reset();
  }

  std::string path_;
  bool has_marks_ = false;
  std::optional<std::string> benchmark_;
  std::optional<double> started_;
  std::vector<ScoredRun> runs_;
};

}  // namespace

std::vector<std::filesystem::path> mlperf_logs_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> logs;
  if (wire::is_recording(folder)) return logs;
  for (const std::string& name : entries_of(folder)) {
    if (is_mlperf_log(folder / name)) logs.push_back(folder / name);
  }
  std::ranges::sort(logs);
  return logs;
}

bool has_mlperf_logs(const std::filesystem::path& path) {
  return is_mlperf_log(path) || !mlperf_logs_in(path).empty();
}

std::vector<ScoredRun> read_mlperf_log(const std::filesystem::path& file) {
  LogReader reader{file.string()};
  read_lines(file, [&](std::string_view line) {
    reader.add(line);
    return true;
  });
  return std::move(reader).finish();
}

double scaling_factor_in(const std::filesystem::path& folder) {
  const std::filesystem::path file = folder / "scaling.json";
  if (!std::filesystem::exists(file)) return 1;
  auto json = nlohmann::json::parse(read_whole(file, kLongestLogLine), nullptr, false);
  const nlohmann::json factor = json.is_object() ? json["scaling_factor"] : nlohmann::json{};
  if (factor.is_number() && factor > 0) return factor;
  throw Error{file.string() + " has no scaling_factor above zero", "Mend it, or remove it."};
}

}  // namespace stoker::tune
