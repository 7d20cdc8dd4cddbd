#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "model/rank.h"
#include "wire/records.h"

namespace stoker::import {

/// The model's form of a recorded phase.
Phase phase_from(const wire::Phase& recorded);

/// Makes a rank of one process's records.
class ProcessImporter {
 public:
  /// With `keep_phases` false it only learns who the process was, in constant memory.
  explicit ProcessImporter(bool keep_phases) : keep_phases_(keep_phases) {}

  void add(const wire::Record& record);
  Rank finish() &&;

  struct Facts {
    std::optional<int> rank;
    std::optional<std::int64_t> first_phase_unix_ns;
    bool trains = false;  ///< It ran a backward or an optimizer.
    bool runs_model = false;
    bool ended = false;
    std::uint64_t dropped = 0;
  };
  [[nodiscard]] const Facts& facts() const { return facts_; }

 private:
  void add_phase(const wire::Phase& recorded);
  void add_attribute(const wire::Attribute& attribute);

  bool keep_phases_;
  Rank rank_;
  Facts facts_;
  std::int64_t pid_ = 0;
  std::map<std::uint32_t, std::vector<Phase>> phases_by_thread_;
};

}  // namespace stoker::import
