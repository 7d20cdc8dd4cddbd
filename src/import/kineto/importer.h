#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "import/chrome/event.h"
#include "import/kineto/header.h"
#include "import/rank_builder.h"
#include "model/source.h"

namespace stoker::import {

/// Makes ranks of the events that torch.profiler wrote, in any version's spelling.
class KinetoImporter {
 public:
  explicit KinetoImporter(std::string file) : file_(std::move(file)) {}

  void add(const Event& event);
  void add_field(std::string_view key, std::string_view json) { header_.read(key, json); }

  /// Whether any event was of a category that Kineto writes.
  [[nodiscard]] bool recognised() const { return recognised_; }

  /// One rank, unless the file was merged from several. `default_rank` is for one that has no
  /// number.
  std::vector<Rank> finish(int default_rank, const Damage& damage, Source& source) &&;

 private:
  RankBuilder& builder_for(const Event& event);
  void add_slice(const Event& event);
  void add_operator(const Event& event, Interval time);
  void add_gpu_op(const Event& event, GpuOpKind kind);
  void add_memory(const Event& event);

  std::string file_;
  KinetoHeader header_;
  std::map<std::optional<std::int64_t>, RankBuilder> builders_;
  std::map<std::pair<std::int64_t, std::int64_t>, std::string> thread_names_;
  std::set<std::string, std::less<>> unsupported_;
  std::string scratch_;
  bool recognised_ = false;
};

}  // namespace stoker::import
