#include "inject/cuda/activity.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "base/text.h"
#include "inject/cuda/calls.h"
#include "wire/encoder.h"

namespace stoker::recorder {
namespace {

// By CUPTI's enums, in the words of PyTorch's traces.
constexpr auto kDirections = std::to_array<std::string_view>(
    {"Unknown", "HtoD", "DtoH", "HtoA", "AtoH", "AtoA", "AtoD", "DtoA", "DtoD", "HtoH", "PtoP"});
constexpr auto kMemories =
    std::to_array<std::string_view>({"Unknown", "Pageable", "Pinned", "Device", "Array", "Managed",
                                     "Device Static", "Managed Static"});
constexpr auto kWaits = std::to_array<std::string_view>(
    {"Unknown Sync", "Event Sync", "Stream Wait Event", "Stream Sync", "Context Sync"});

std::string word(std::span<const std::string_view> words, std::size_t index) {
  return std::string{words[index < words.size() ? index : 0]};
}

std::string_view name_of(CUpti_ActivityOverheadKind kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER:
      return "Driver compiler";
    case CUPTI_ACTIVITY_OVERHEAD_RUNTIME_TRIGGERED_MODULE_LOADING:
    case CUPTI_ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING:
      return "Lazy loading";
    case CUPTI_ACTIVITY_OVERHEAD_COMMAND_BUFFER_FULL:
      return "Command buffer full";
    default:
      return "Profiler overhead";
  }
}

/// As NVML spells it, without its "GPU-".
std::string spell_uuid(const CUuuid& uuid) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (std::size_t i = 0; i < sizeof uuid.bytes; ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    const auto byte = static_cast<std::uint8_t>(uuid.bytes[i]);
    text += {kDigits[byte >> 4U], kDigits[byte & 15U]};
  }
  return text;
}

std::uint32_t small(auto number) { return static_cast<std::uint32_t>(number); }

class Translator {
 public:
  Translator(const Cupti& cupti, BufferContext context, Names& names)
      : cupti_(&cupti), context_(context), names_(&names) {}

  void take(const CUpti_Activity& record) {
    switch (record.kind) {
      case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        return add_kernel(reinterpret_cast<const CUpti_ActivityKernel11&>(record));
      case CUPTI_ACTIVITY_KIND_MEMCPY:
        return add_copy(reinterpret_cast<const CUpti_ActivityMemcpy6&>(record));
      case CUPTI_ACTIVITY_KIND_MEMCPY2:
        return add_copy(reinterpret_cast<const CUpti_ActivityMemcpyPtoP4&>(record));
      case CUPTI_ACTIVITY_KIND_MEMSET:
        return add_set(reinterpret_cast<const CUpti_ActivityMemset4&>(record));
      case CUPTI_ACTIVITY_KIND_RUNTIME:
        return add_call(reinterpret_cast<const CUpti_ActivityAPI&>(record),
                        CUPTI_CB_DOMAIN_RUNTIME_API, kMutedRuntimeCalls);
      case CUPTI_ACTIVITY_KIND_DRIVER:
        return add_call(reinterpret_cast<const CUpti_ActivityAPI&>(record),
                        CUPTI_CB_DOMAIN_DRIVER_API, kMutedDriverCalls);
      case CUPTI_ACTIVITY_KIND_SYNCHRONIZATION:
        return add_wait(reinterpret_cast<const CUpti_ActivitySynchronization2&>(record));
      case CUPTI_ACTIVITY_KIND_MEMORY2:
        return add_allocation(reinterpret_cast<const CUpti_ActivityMemory4&>(record));
      case CUPTI_ACTIVITY_KIND_OVERHEAD:
        return add_overhead(reinterpret_cast<const CUpti_ActivityOverhead3&>(record));
      case CUPTI_ACTIVITY_KIND_DEVICE:
        return add_device(reinterpret_cast<const CUpti_ActivityDevice6&>(record));
      default:
        return;
    }
  }

  Translated finish() && {
    result_.chunks = encoder_.take_chunks();
    return std::move(result_);
  }

 private:
  [[nodiscard]] std::int64_t our_time(std::uint64_t time) const {
    return static_cast<std::int64_t>(time) + context_.clock_offset_ns;
  }

  /// Adds `record` with the times of `source`. False if CUPTI lost them.
  bool add_timed(auto record, const auto& source) {
    if (source.start == 0 || source.end < source.start) return false;
    record.begin_ns = our_time(source.start);
    record.duration_ns = static_cast<std::int64_t>(source.end - source.start);
    result_.earliest_ns = std::min(result_.earliest_ns, record.begin_ns);
    add(record);
    return true;
  }

  void add(const wire::Record& record) {
    encoder_.add(record);
    ++result_.count;
  }

  void add_work(wire::GpuWork work, const auto& source) {
    work.device = source.deviceId;
    work.stream = source.streamId;
    work.correlation = source.correlationId;
    work.graph = source.graphId;
    if (!add_timed(work, source) && !context_.is_last) add(work);
  }

  void add_kernel(const CUpti_ActivityKernel11& kernel) {
    const char* const text = kernel.name;
    std::uint32_t& name = kernel_names_[text];
    if (name == 0) name = names_->id_of_code(text == nullptr ? "" : text);
    add_work({.type = wire::WorkType::kKernel,
              .name = name,
              .grid = {small(kernel.gridX), small(kernel.gridY), small(kernel.gridZ)},
              .block = {small(kernel.blockX), small(kernel.blockY), small(kernel.blockZ)},
              .registers = kernel.registersPerThread,
              .shared_bytes = small(kernel.staticSharedMemory) + small(kernel.dynamicSharedMemory),
              .local_bytes = kernel.localMemoryPerThread},
             kernel);
  }

  void add_copy(const auto& copy) {
    const std::string name = "Memcpy " + word(kDirections, copy.copyKind) + " (" +
                             word(kMemories, copy.srcKind) + " -> " +
                             word(kMemories, copy.dstKind) + ")";
    add_work({.type = wire::WorkType::kCopy, .name = names_->id_of_code(name), .bytes = copy.bytes},
             copy);
  }

  void add_set(const CUpti_ActivityMemset4& set) {
    const std::string name = "Memset (" + word(kMemories, set.memoryKind) + ")";
    add_work({.type = wire::WorkType::kSet, .name = names_->id_of_code(name), .bytes = set.bytes},
             set);
  }

  void add_call(const CUpti_ActivityAPI& call, CUpti_CallbackDomain domain,
                std::span<const CUpti_CallbackId> muted) {
    const CUpti_CallbackId id = call.cbid;
    if (std::ranges::count(muted, id) > 0) return;
    std::uint32_t& name = call_names_[std::uint64_t{domain} << 32U | id];
    if (name == 0) {
      const char* text = nullptr;
      cupti_->get_callback_name(domain, id, &text);
      name = names_->id_of_code(text == nullptr ? "unknown call" : without_version(text));
    }
    add_timed(wire::Call{call.threadId, name, call.correlationId}, call);
  }

  void add_wait(const CUpti_ActivitySynchronization2& wait) {
    add_timed(wire::GpuSync{.name = names_->id_of_code(word(kWaits, wait.type)),
                            .correlation = wait.correlationId,
                            .stream = wait.streamId,
                            .event = wait.cudaEventId},
              wait);
  }

  void add_allocation(const CUpti_ActivityMemory4& memory) {
    if (memory.memoryKind != CUPTI_ACTIVITY_MEMORY_KIND_DEVICE || memory.timestamp == 0) return;
    const bool frees = memory.memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE;
    add(wire::Allocation{memory.deviceId, memory.correlationId, our_time(memory.timestamp),
                         static_cast<std::int64_t>(memory.bytes) * (frees ? -1 : 1)});
  }

  void add_overhead(const CUpti_ActivityOverhead3& overhead) {
    if (overhead.objectKind != CUPTI_ACTIVITY_OBJECT_THREAD) return;
    add_timed(wire::Call{overhead.objectId.pt.threadId,
                         names_->id_of_code(name_of(overhead.overheadKind))},
              overhead);
  }

  void add_device(const CUpti_ActivityDevice6& device) {
    if (device.isCudaVisible == 0) return;
    const auto describe = [&](const char* key, std::string value) {
      add(wire::Attribute{wire::Scope::kGpu, device.id, key, std::move(value)});
    };
    if (device.name != nullptr) describe("name", device.name);
    describe("uuid", spell_uuid(CUuuid{device.uuid}));
    describe("memory_bytes", std::to_string(device.globalMemorySize));
    describe("multiprocessors", std::to_string(device.numMultiprocessors));
    describe("warps_per_multiprocessor", std::to_string(device.maxWarpsPerMultiprocessor));
    describe("compute_capability", std::to_string(device.computeCapabilityMajor) + "." +
                                       std::to_string(device.computeCapabilityMinor));
  }

  const Cupti* cupti_;
  BufferContext context_;
  Names* names_;
  std::unordered_map<const char*, std::uint32_t> kernel_names_;
  std::unordered_map<std::uint64_t, std::uint32_t> call_names_;
  wire::ChunkEncoder encoder_;
  Translated result_;
};

}  // namespace

Translated translate_buffer(const Cupti& cupti, std::span<std::uint8_t> buffer,
                            BufferContext context, Names& names) {
  Translator translator{cupti, context, names};
  CUpti_Activity* record = nullptr;
  while (!buffer.empty() &&
         cupti.get_next_record(buffer.data(), buffer.size(), &record) == CUPTI_SUCCESS) {
    translator.take(*record);
  }
  return std::move(translator).finish();
}

}  // namespace stoker::recorder
