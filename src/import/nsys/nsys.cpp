#include "import/nsys/nsys.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/wait.h>

#include <algorithm>
#include <limits>

#include "base/file_descriptor.h"
#include "base/spawn.h"
#include "base/temporary_folder.h"
#include "base/text.h"
#include "import/files/content.h"
#include "import/nsys/events.h"

namespace stoker::import {
namespace {

namespace fs = std::filesystem;

/// How much of a rank a process is: it used a GPU, or called one, or has NVTX ranges.
int standing_of(RankBuilder& builder) {
  const Rank& rank = builder.rank();
  const auto any = [&](std::vector<Slice> Thread::* list) {
    return std::ranges::any_of(rank.threads,
                               [&](const Thread& thread) { return !(thread.*list).empty(); });
  };
  if (!rank.gpus.empty()) return 3;
  if (any(&Thread::calls)) return 2;
  return any(&Thread::annotations) || any(&Thread::operators) ? 1 : 0;
}

/// Launchers and loader workers are no ranks, but their ranges and OS calls still count.
void adopt(RankBuilder& rank, RankBuilder& helper) {
  for (const Thread& from : helper.rank().threads) {
    Thread& to = rank.thread(from.pid, from.tid);
    to.name = from.name;
    for (const auto list : {&Thread::annotations, &Thread::os_calls}) {
      for (const Slice& slice : from.*list)
        (to.*list).push_back({slice.time, rank.intern(helper.rank().names[slice.name])});
    }
  }
}

/// An export does not know ranks' numbers. Launchers give out GPUs, and start processes, in order.
std::vector<Rank> ranks_of(NsysProcesses& processes, int default_rank, const Damage& damage) {
  int best = 0;
  for (auto& entry : processes.all()) best = std::max(best, standing_of(entry.second));
  std::vector<RankBuilder*> chosen;
  std::vector<RankBuilder*> helpers;
  for (auto& entry : processes.all())
    (standing_of(entry.second) == best ? chosen : helpers).push_back(&entry.second);
  std::ranges::stable_sort(chosen, {}, [](RankBuilder* builder) {
    const std::vector<Gpu>& gpus = builder->rank().gpus;
    return gpus.empty() ? 0 : std::ranges::max_element(gpus, {}, [](const Gpu& gpu) {
                                return gpu.ops.size();
                              })->index;
  });
  for (RankBuilder* helper : helpers) adopt(*chosen.front(), *helper);

  std::vector<Rank> ranks;
  for (RankBuilder* builder : chosen) {
    const std::int64_t number = (default_rank * std::ssize(chosen)) + std::ssize(ranks);
    builder->rank().rank =
        static_cast<int>(std::min<std::int64_t>(number, std::numeric_limits<int>::max()));
    builder->rank().damage = damage;
    ranks.push_back(std::move(*builder).finish());
  }
  return ranks;
}

std::vector<Rank> read_database(sqlite::Database& database, const std::string& name,
                                int default_rank, Source& source) {
  NsysTables tables{database};
  if (!tables.has("StringIds"))
    throw NotATrace{name, "it is an SQLite database that Nsight Systems did not write"};
  NsysProcesses processes{name};
  read_gpu_events(tables, processes);
  read_host_events(tables, processes);
  read_descriptions(tables, processes);

  source.format = Format::kNsys;
  const bool damaged = !tables.damaged().empty();
  if (processes.all().empty()) {
    if (damaged) throw sqlite::Failure{"its tables of events are damaged"};
    throw Error{name + " has no events", "Profile with: nsys profile --trace=cuda,nvtx"};
  }
  if (damaged) {
    source.add_damage(
        "truncated",
        fmt::format("{} is damaged or cut short: only the first rows of {} could be read.", name,
                    fmt::join(tables.damaged(), ", ")));
  }
  const bool has_graphs = std::ranges::any_of(processes.all(), [](auto& entry) {
    return std::ranges::any_of(entry.second.rank().gpus,
                               [](const Gpu& gpu) { return !gpu.opaque.empty(); });
  });
  if (has_graphs) {
    source.add_damage("graphs-not-traced",
                      name +
                          " has CUDA graphs without their kernels, so their time is "
                          "unobserved. Profile with --cuda-graph-trace=node to see it.");
  }
  return ranks_of(processes, default_rank, {.cut_short = damaged});
}

/// SQLite needs a file. This one has no name by the time it is filled, so nothing is left behind.
sqlite::Database unpack(ByteStream& stream) {
  std::optional<TemporaryFolder> folder{std::in_place};
  folder->remove_in_any_case();
  const fs::path file = folder->path() / "export.sqlite";
  const FileDescriptor out{::open(file.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600)};
  sqlite::Database database = sqlite::Database::to_read(file);
  folder.reset();

  std::string block(std::size_t{1} << 20U, '\0');
  while (const std::size_t size = stream.read(block)) {
    if (write_all(out.get(), {block.data(), size})) continue;
    throw Error{fmt::format("cannot unpack {} into {}: {}", stream.name(),
                            fs::temp_directory_path().string(), errno_text(errno)),
                "Set TMPDIR to a folder with room, or decompress the file first."};
  }
  return database;
}

/// From SQLite's header: the size of a page, at byte 16, times their number, at byte 28.
std::uint64_t stated_size(std::string_view header) {
  const auto big_endian = [&](std::size_t at, std::size_t size) {
    std::uint64_t value = 0;
    for (const char byte : header.substr(std::min(at, header.size()), size))
      value = (value << 8U) | static_cast<unsigned char>(byte);
    return value;
  };
  return big_endian(16, 2) * big_endian(28, 4);
}

template <typename Open>
std::vector<Rank> read_opened(const Open& open, const std::string& name, int default_rank,
                              Source& source) {
  try {
    sqlite::Database database = open();
    return read_database(database, name, default_rank, source);
  } catch (const sqlite::Failure& failure) {
    throw Error{fmt::format("cannot read {}: {}", name, failure.what()),
                "Copy it again, or export it again from the .nsys-rep."};
  }
}

/// Nothing if there is no `nsys`; else whether it succeeded. Its output goes to stderr.
std::optional<bool> run_nsys_export(const fs::path& report, const fs::path& output) {
  const std::optional<pid_t> pid = spawn(
      {.words = {"nsys", "export", "--type", "sqlite", "--output", output, fs::absolute(report)},
       .output = STDERR_FILENO});
  if (!pid) return std::nullopt;
  int status = 0;
  return waitpid(*pid, &status, 0) == *pid && status == 0;
}

}  // namespace

std::vector<Rank> read_nsys_export(const fs::path& file, ByteStream& stream, int default_rank,
                                   Source& source) {
  std::error_code ignored;
  const bool in_place = !stream.compressed() && fs::is_regular_file(file, ignored);
  std::vector<Rank> ranks =
      read_opened([&] { return in_place ? sqlite::Database::to_read(file) : unpack(stream); },
                  stream.name(), default_rank, source);
  if (source.complete &&
      (in_place ? fs::file_size(file) : stream.bytes_out()) < stated_size(stream.head())) {
    source.add_damage(
        "truncated",
        stream.name() + " is cut short, though the tables that stoker reads are whole.");
  }
  if (stream.broken() && source.complete) {
    source.add_damage(
        "damaged-compression",
        stream.name() + " fails its compression's check, so some figures may be wrong.");
  }
  return ranks;
}

std::vector<Rank> read_nsys_report(const fs::path& file, int default_rank, Source& source) {
  TemporaryFolder folder;
  folder.remove_in_any_case();
  const fs::path output = folder.path() / "export.sqlite";
  const std::optional<bool> exported = run_nsys_export(file, output);
  if (exported != true) {
    throw Error{
        file.string() +
            (exported ? " could not be exported by nsys, which may be older than the report"
                      : " is an Nsight Systems report, and nsys is not on the PATH to export it"),
        fmt::format("Give stoker the result of: nsys export --type sqlite --output {} {}",
                    shell_word(fs::path{file}.replace_extension(".sqlite").string()),
                    shell_word(file.string()))};
  }
  return read_opened([&] { return sqlite::Database::to_read(output); }, file.string(), default_rank,
                     source);
}

}  // namespace stoker::import
