#include "import/kineto/importer.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "import/limits.h"
#include "import/trace_names.h"
#include "model/element_type.h"

namespace stoker::import {
namespace {

enum class Category : std::uint8_t {
  kUnknown,
  kIgnored,
  kOperator,
  kAnnotation,
  kFrame,
  kCall,
  kSync,
  kKernel,
  kCopy,
  kMemset,
  kOtherAccelerator,
  kCounters,
};

Category category_of(std::string_view name) {
  if (name == "cpu_op" || name == "Operator") return Category::kOperator;
  if (name == "cuda_runtime" || name == "cuda_driver" || name == "Runtime") return Category::kCall;
  if (name == "python_function") return Category::kFrame;
  if (name == "kernel" || name == "Kernel") return Category::kKernel;
  if (name == "user_annotation" || name == "python_gc") return Category::kAnnotation;
  if (name == "gpu_memcpy" || name == "Memcpy") return Category::kCopy;
  if (name == "gpu_memset" || name == "Memset") return Category::kMemset;
  if (name == "xpu_runtime" || name == "xpu_driver") return Category::kCall;
  if (name.starts_with("mtia_") || name.starts_with("privateuse1_") || name.starts_with("hpu_")) {
    return Category::kOtherAccelerator;
  }
  if (name == "cuda_profiler_range") return Category::kCounters;
  if (name == "cuda_sync") return Category::kSync;
  if (name == "gpu_user_annotation" || name == "Trace" || name == "overhead") {
    return Category::kIgnored;
  }
  return Category::kUnknown;
}

/// Built-in methods are named with their object's address, which would make each a new name.
std::string_view without_address(std::string_view frame) {
  return frame.starts_with('<') ? frame.substr(0, frame.rfind(" at 0x")) : frame;
}

/// Of a "Call stack", which runs from the innermost frame outwards.
std::string_view first_user_frame(std::string_view stack) {
  for (stack = before(after(stack, "\""), "\""); !stack.empty(); stack = after(stack, ";")) {
    if (user_site_of_frame(before(stack, ";"))) return before(stack, ";");
  }
  return {};
}

std::uint32_t narrow(std::int64_t value) { return static_cast<std::uint32_t>(value); }

std::int64_t collective_bytes(const EventArgs& args) {
  constexpr std::int64_t kMaxElements = std::int64_t{1} << 48U;
  const std::int64_t elements = std::max(args.elements_in, args.elements_out);
  return std::clamp<std::int64_t>(elements, 0, kMaxElements) *
         element_bytes(args.element_type).value_or(0);
}

}  // namespace

RankBuilder& KinetoImporter::builder_for(const Event& event) {
  const auto [entry, added] = builders_.try_emplace(event.args.rank, file_);
  if (added && builders_.size() > kMaxRanks) {
    throw Error{fmt::format("{} names more than {} ranks", file_, kMaxRanks),
                "Keep each rank in a file of its own."};
  }
  return entry->second;
}

void KinetoImporter::add(const Event& event) {
  if (event.phase == 'X') {
    add_slice(event);
  } else if (event.phase == 'i' && event.name == "[memory]") {
    add_memory(event);
  } else if (event.phase == 'M' && event.name == "thread_name") {
    thread_names_[{event.pid, event.tid}] = event.args.name;
  }
}

void KinetoImporter::add_slice(const Event& event) {
  const Category category = category_of(event.category);
  if (category == Category::kUnknown || category == Category::kIgnored) return;
  recognised_ = true;
  if (category == Category::kKernel) return add_gpu_op(event, GpuOpKind::kKernel);
  if (category == Category::kCopy) return add_gpu_op(event, GpuOpKind::kCopy);
  if (category == Category::kMemset) return add_gpu_op(event, GpuOpKind::kMemset);
  if (category == Category::kOtherAccelerator || category == Category::kCounters) {
    unsupported_.emplace(before(event.category, "_"));
    return;
  }

  const std::optional<Interval> time = event.time();
  if (!time) return;
  if (category == Category::kOperator && !is_pytorch_annotation(event.name))
    return add_operator(event, *time);
  RankBuilder& builder = builder_for(event);
  if (category == Category::kSync) {
    return builder.rank().syncs.push_back(
        {*time, builder.intern(event.name), narrow(event.args.correlation),
         static_cast<std::int32_t>(event.args.stream.value_or(-1))});
  }
  Thread& thread = builder.thread(event.pid, event.tid);
  if (category == Category::kCall) {
    thread.calls.push_back({*time, builder.intern(event.name), narrow(event.args.correlation)});
  } else if (category == Category::kFrame && event.name != "Python GC") {
    thread.frames.push_back({*time, builder.intern(without_address(event.name))});
  } else {
    thread.annotations.push_back({*time, builder.intern(event.name),
                                  builder.intern(first_user_frame(event.args.call_stack))});
  }
}

void KinetoImporter::add_operator(const Event& event, Interval time) {
  RankBuilder& builder = builder_for(event);
  Slice slice{time, builder.intern(event.name)};
  if (!event.args.input_dims.empty()) {
    // Other operators' values vary without end and bear on nothing that is computed.
    const bool needs_values = event.name.starts_with("aten::convolution") ||
                              event.name.starts_with("aten::_scaled_dot_product");
    OperatorInputs{event.args.input_dims, event.args.input_types,
                   needs_values ? event.args.input_values : ""}
        .join_into(scratch_);
    slice.detail = builder.intern(scratch_);
  }
  builder.thread(event.pid, event.tid).operators.push_back(slice);
}

void KinetoImporter::add_gpu_op(const Event& event, GpuOpKind kind) {
  RankBuilder& builder = builder_for(event);
  const EventArgs& args = event.args;
  GpuDetail detail{.bytes = std::max<std::int64_t>(args.bytes, 0),
                   .grid = args.grid,
                   .block = args.block,
                   .registers = narrow(args.registers),
                   .shared_bytes = narrow(args.shared_bytes),
                   .occupancy_percent = narrow(args.occupancy_percent)};
  if (!args.collective.empty()) {
    detail.bytes = collective_bytes(args);
    detail.collective = builder.intern(args.collective);
    detail.group = builder.intern(args.group);
  }
  builder.add_gpu_op(args.device.value_or(event.pid), event.time(),
                     {.name = builder.intern(event.name),
                      .correlation = narrow(args.correlation),
                      .stream = static_cast<std::int32_t>(args.stream.value_or(event.tid)),
                      .detail = builder.rank().details.intern(detail),
                      .kind = kind});
}

void KinetoImporter::add_memory(const Event& event) {
  if (!event.begin) return;
  const EventArgs& args = event.args;
  std::optional<int> gpu;
  if (args.device_type != 0) gpu = static_cast<int>(args.device.value_or(0));
  const auto add_point = [&](std::string_view name, std::int64_t bytes) {
    builder_for(event)
        .counter(gpu, name, "bytes")
        .points.push_back({*event.begin, static_cast<double>(bytes)});
  };
  if (!args.total_allocated) return add_point(kMemoryGrowth, args.bytes);
  add_point(kMemoryAllocated, *args.total_allocated);
  if (args.total_reserved > 0) add_point(kMemoryReserved, *args.total_reserved);
}

std::vector<Rank> KinetoImporter::finish(int default_rank, const Damage& damage,
                                         Source& source) && {
  for (const std::string& kind : unsupported_) {
    if (kind == "cuda") {
      source.warnings.push_back({"counter-mode", file_ +
                                                     " was recorded in counter mode, which gives "
                                                     "no kernel times. GPU time is unknown."});
    } else {
      source.warnings.push_back(unsupported_device(file_, kind));
    }
  }

  std::vector<Rank> ranks;
  for (auto& [number, builder] : builders_) {
    Rank& rank = builder.rank();
    rank.rank = number ? static_cast<int>(*number) : header_.rank.value_or(default_rank);
    rank.damage = damage;
    header_.apply_to(rank);
    for (Thread& thread : rank.threads) thread.name = thread_names_[{thread.pid, thread.tid}];
    ranks.push_back(std::move(builder).finish());
  }
  return ranks;
}

}  // namespace stoker::import
