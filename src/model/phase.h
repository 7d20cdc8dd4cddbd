#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/enum_map.h"
#include "base/time.h"

namespace stoker {

/// The entries of the host's ledger. Importers give the first seven; analysis finds the rest.
enum class PhaseKind : std::uint8_t {
  kData,
  kForward,
  kBackward,
  kOptimizer,
  kCommunication,
  kCheckpoint,
  kGc,
  kEvaluation,
  kOther,
  kLast = kOther,
};

inline constexpr EnumMap<PhaseKind, std::string_view> kPhaseNames{
    {"data", "forward", "backward", "optimizer", "communication", "checkpoint", "gc", "evaluation",
     "other"}};

/// Key into `Rank::sites`. Zero is none.
using SiteId = std::uint32_t;

/// A line of the user's code.
struct Site {
  std::string file;
  int line = 0;
  std::string function;

  friend auto operator<=>(const Site&, const Site&) = default;
};

/// One call that a training loop is made of.
struct Phase {
  Interval time;
  Duration cpu{};             ///< Of a thread that itself loads or saves, if `Rank::has_cpu_time`.
  std::int64_t quantity = 0;  ///< Samples in the batch, or bytes saved. Zero if not known.
  std::uint32_t subject = 0;  ///< Key into `Rank::loaders`, or which module or optimizer.
  SiteId site = 0;
  PhaseKind kind = PhaseKind::kOther;

  bool starts_pass : 1 = false;    ///< Data: `iter(loader)`, which starts its workers.
  bool new_loader : 1 = false;     ///< Data: the first pass over this loader object.
  bool ends_pass : 1 = false;      ///< Data: the fetch that found no more batches.
  bool was_ready : 1 = false;      ///< Data: a worker had already made the batch.
  bool no_grad : 1 = false;        ///< Forward.
  bool eval_mode : 1 = false;      ///< Forward: after `module.eval()`.
  bool auxiliary : 1 = false;      ///< `autograd.grad` or `zero_grad`: not the loop's own turn.
  bool explicit_call : 1 = false;  ///< Gc: the code asked for it.

  [[nodiscard]] bool is_batch() const {
    return kind == PhaseKind::kData && !starts_pass && !ends_pass;
  }
  [[nodiscard]] bool is_backward() const { return kind == PhaseKind::kBackward && !auxiliary; }
  [[nodiscard]] bool is_update() const { return kind == PhaseKind::kOptimizer && !auxiliary; }
};

/// A DataLoader. A trace shows only whether it has workers.
struct Loader {
  bool has_workers = false;
  std::optional<int> workers;
  std::optional<int> batch_size;
  std::optional<int> prefetch_factor;
  std::optional<bool> persistent_workers;
  std::optional<bool> pin_memory;
  std::optional<bool> iterable;
  std::optional<std::string> dataset;
  SiteId site = 0;          ///< The line that made it.
  SiteId dataset_site = 0;  ///< The data set's `__getitem__` or `__iter__`.
  SiteId collate_site = 0;  ///< Its `collate_fn`, if that is not PyTorch's.
  Duration worker_cpu{};    ///< What its workers used together during `worker_wall`.
  Duration worker_wall{};
};

}  // namespace stoker
