#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>

#include "import/rank_builder.h"
#include "import/recording/machine_file.h"
#include "import/recording/stretches.h"
#include "wire/records.h"

namespace stoker::import {

/// Makes a rank of one process's records.
class ProcessImporter {
 public:
  explicit ProcessImporter(std::string file);

  void add(const wire::Record& record);
  /// The processes and GPUs that it has shown to be its own.
  [[nodiscard]] MachineShare share_of_machine();
  Rank finish() &&;

 private:
  void take(const wire::Process& process);
  void take(const wire::Attribute& attribute);
  void take(const wire::Phase& phase);
  void take(const wire::WorkerCpu& sample);
  void take(const wire::Worker& worker);
  void take(const wire::Stretch& stretch) { stretches_.add(stretch); }
  void take(const wire::Name& name) { names_[name.id] = builder_.intern(name.text); }
  void take(const wire::Range& range);
  void take(const wire::Call& call);
  void take(const wire::GpuWork& work);
  void take(const wire::GpuSync& sync);
  void take(const wire::Allocation& allocation);
  void take(const wire::WindowEdge& edge);
  void take(const wire::GpuLoss& loss);
  void take(const wire::Frame& recorded);
  void take(const wire::StackSample& sample);
  void take(const wire::CallSite& site);
  void take(const wire::Series& series) { series_[series.id] = series; }
  void take(const wire::Reading& reading);
  void take(const wire::Dropped& /*dropped*/) {}
  void take(const wire::End& /*end*/) {}

  Rank& rank() { return builder_.rank(); }
  Thread& thread(std::uint32_t id) { return builder_.thread(pid_, id); }
  NameId name(std::uint32_t id);
  [[nodiscard]] FrameId frame(std::uint32_t id) const;
  void describe_gpus();

  RankBuilder builder_;
  std::int64_t pid_ = 0;
  bool has_loop_ = false;
  bool traced_from_start_ = false;  // And in one window.
  std::optional<std::uint32_t> declaring_thread_;
  std::unordered_map<std::uint32_t, NameId> names_;
  std::unordered_map<std::uint32_t, FrameId> frames_;
  std::map<std::uint32_t, wire::Series> series_;
  std::map<std::uint32_t, wire::Worker> workers_;                     // By process id.
  std::map<std::uint32_t, std::map<std::string, std::string>> gpus_;  // Their attributes.
  std::vector<Interval> losses_;
  StretchList stretches_;
};

}  // namespace stoker::import
