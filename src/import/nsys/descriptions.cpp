#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "import/nsys/events.h"

namespace stoker::import {
namespace {

using Row = sqlite::Statement;

struct User {
  RankBuilder* builder;
  int device;  // The process's own number for the GPU.
};

/// Who used each of the machine's GPUs. CUDA_VISIBLE_DEVICES lets every process number them anew.
std::multimap<std::int64_t, User> users_of_gpus(NsysTables& tables, NsysProcesses& processes) {
  std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> machine_ids;
  tables.scan("TARGET_INFO_CUDA_DEVICE", {"pid", "cudaId", "gpuId"}, [&](const Row& row) {
    if (const auto gpu = row.integer(2))
      machine_ids[{row.integer(0).value_or(0), row.integer(1).value_or(0)}] = *gpu;
  });
  std::multimap<std::int64_t, User> users;
  for (auto& [id, builder] : processes.all()) {
    for (const Gpu& gpu : builder.rank().gpus) {
      const auto known = machine_ids.find({NsysProcesses::pid_of(id), gpu.index});
      users.emplace(known == machine_ids.end() ? gpu.index : known->second,
                    User{&builder, gpu.index});
    }
  }
  return users;
}

void read_gpus(NsysTables& tables, const std::multimap<std::int64_t, User>& users) {
  tables.scan("TARGET_INFO_GPU", {"id", "name", "totalMemory", "smCount"}, [&](const Row& row) {
    for (auto [user, end] = users.equal_range(row.integer(0).value_or(0)); user != end; ++user) {
      Gpu& gpu = user->second.builder->rank().gpu(user->second.device);
      if (!row.text(1).empty()) gpu.name = row.text(1);
      gpu.memory_bytes = row.integer(2);
      if (const auto count = row.integer(3)) gpu.multiprocessors = static_cast<int>(*count);
    }
  });
}

/// Metrics belong to a GPU, so they go to the first process that used it. Their names read
/// "SMs Active [Throughput %]", and the low byte of a type is the GPU.
void read_metrics(NsysTables& tables, const std::multimap<std::int64_t, User>& users) {
  std::map<std::pair<std::int64_t, std::int64_t>, std::string> names;
  const auto key_of = [](const Row& row) {
    return std::pair{row.integer(0).value_or(0), row.integer(1).value_or(0)};
  };
  tables.scan("TARGET_INFO_GPU_METRICS", {"typeId", "metricId", "metricName"},
              [&](const Row& row) { names[key_of(row)] = row.text(2); });
  tables.scan("GPU_METRICS", {"typeId", "metricId", "timestamp", "value"}, [&](const Row& row) {
    const auto name = names.find(key_of(row));
    const std::int64_t gpu = row.integer(0).value_or(0) & 0xFF;
    const auto user = users.lower_bound(gpu);
    const std::optional<Instant> at = instant_of(row.integer(2));
    if (name == names.end() || user == users.end() || user->first != gpu || !at ||
        !std::isfinite(row.real(3)))
      return;
    user->second.builder
        ->counter(user->second.device, before(name->second, " ["),
                  before(after(name->second, " ["), "]"))
        .points.push_back({*at, row.real(3)});
  });
}

void read_names(NsysTables& tables, NsysProcesses& processes) {
  std::map<std::pair<std::int64_t, std::int64_t>, std::string> thread_names;
  tables.scan("ThreadNames", {"globalTid", "nameId"}, [&](const Row& row) {
    const std::int64_t id = row.integer(0).value_or(0);
    thread_names[{NsysProcesses::pid_of(id), NsysProcesses::tid_of(id)}] =
        tables.string(row.integer(1));
  });
  std::optional<std::string> host;
  tables.scan("TARGET_INFO_SYSTEM_ENV", {"name", "value"}, [&](const Row& row) {
    if (row.text(0) == "Hostname") host = row.text(1);
  });
  Duration session_start{};
  tables.scan("TARGET_INFO_SESSION_START_TIME", {"utcEpochNs"}, [&](const Row& row) {
    session_start = instant_of(row.integer(0)).value_or(Instant{}).time_since_epoch();
  });
  for (auto& entry : processes.all()) {
    Rank& rank = entry.second.rank();
    rank.host = host;
    rank.clock_offset = session_start;
    for (Thread& thread : rank.threads) thread.name = thread_names[{thread.pid, thread.tid}];
  }
}

}  // namespace

void read_descriptions(NsysTables& tables, NsysProcesses& processes) {
  const std::multimap<std::int64_t, User> users = users_of_gpus(tables, processes);
  read_gpus(tables, users);
  read_metrics(tables, users);
  read_names(tables, processes);
}

}  // namespace stoker::import
