#include "fence/budget.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <utility>

#include "base/environment.h"
#include "base/fence_variables.h"
#include "base/text.h"
#include "fence/driver.h"

namespace stoker::fence {
namespace {

constexpr std::uint64_t kNoLimit = std::numeric_limits<std::uint64_t>::max() / 2;
/// A context and its kernels take memory that no call of the job asks for.
constexpr std::uint64_t kContextBytes = 512 << 20;

}  // namespace

Budget& Budget::get() {
  // Never destroyed, since libraries free memory while the process exits.
  static auto* const budget = new Budget;  // NOLINT(*-owning-memory, *-unhandled-exception-at-new)
  return *budget;
}

std::uint64_t Budget::limit() {
  if (std::exchange(pid_, getpid()) != getpid()) {
    ledger_.open(variable(kFenceLedgerVariable).c_str());
    blocks_.clear();
    plain_ = pooled_ = 0;
  }
  if (limit_ != 0) return limit_;
  const double given = leading_number<double>(variable(kFenceLimitVariable)).value_or(0);
  if (!(given > 0)) return kNoLimit;
  std::size_t total = 1;
  if (given <= 1 && call_driver("cuDeviceTotalMem_v2", &total, CUdevice{0}) != CUDA_SUCCESS)
    return kNoLimit;
  return limit_ = static_cast<std::uint64_t>(given * static_cast<double>(total));
}

std::uint64_t Budget::held(std::uint64_t more_pooled) const {
  // A pool keeps what was freed, for its next allocations.
  std::uint64_t in_pools = 0;
  for (CUmemoryPool pool : pools_) {
    cuuint64_t reserved = 0;
    call_driver("cuMemPoolGetAttribute", pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT,
                static_cast<void*>(&reserved));
    in_pools += reserved;
  }
  return std::min(kContextBytes, limit_ / 4) + plain_ + std::max(in_pools, pooled_ + more_pooled);
}

bool Budget::reserve(std::uint64_t bytes, Kind kind) {
  const std::scoped_lock lock{mutex_};
  const std::uint64_t most = limit();
  const bool is_pooled = kind == Kind::kPooled;
  const auto fits = [&] {
    return bytes <= most && ledger_.try_set(is_pooled ? held(bytes) : held() + bytes, most);
  };
  const auto trim = [&] {
    for (CUmemoryPool pool : pools_) call_driver("cuMemPoolTrimTo", pool, std::size_t{0});
    return !pools_.empty();
  };
  if (fits() || (trim() && fits())) {
    (is_pooled ? pooled_ : plain_) += bytes;
    return true;
  }
  if (!std::exchange(has_warned_, true)) {
    dprintf(STDERR_FILENO,
            "stoker: refused %.0f MB more of GPU memory: this job has %.0f MB of its share of %.0f "
            "MB.\n",
            static_cast<double>(bytes) / 1e6,
            static_cast<double>(held() + ledger_.of_others()) / 1e6,
            static_cast<double>(most) / 1e6);
  }
  return false;
}

void Budget::settle(Kind kind, std::uint64_t bytes, std::uint64_t key) {
  const std::scoped_lock lock{mutex_};
  const bool is_pooled = kind == Kind::kPooled;
  // Either call frees a pointer of either kind.
  const Kind filed = is_pooled ? Kind::kPointer : kind;
  // A key that is still here was freed in a way that we do not see.
  if (const auto stale = blocks_.find({filed, key}); stale != blocks_.end()) {
    stale->second.references = 1;
    drop(filed, key);
  }
  blocks_[{filed, key}] = {.bytes = bytes, .is_pooled = is_pooled};
  if (key == 0) return drop(filed, key);
  if (CUmemoryPool pool = nullptr;
      is_pooled &&
      call_driver("cuPointerGetAttribute", static_cast<void*>(&pool),
                  CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, CUdeviceptr{key}) == CUDA_SUCCESS &&
      pool != nullptr)
    pools_.insert(pool);
}

void Budget::drop(Kind kind, std::uint64_t key) {
  const auto block = blocks_.find({kind, key});
  if (block == blocks_.end() || --block->second.references > 0) return;
  (block->second.is_pooled ? pooled_ : plain_) -= block->second.bytes;
  blocks_.erase(block);
  ledger_.set(held());
}

void Budget::release(Kind kind, std::uint64_t key) {
  const std::scoped_lock lock{mutex_};
  if (kind == Kind::kPooled) {
    pools_.erase(reinterpret_cast<CUmemoryPool>(key));  // NOLINT(*-int-to-ptr)
  } else {
    drop(kind, key);
  }
}

void Budget::retain(std::uint64_t handle) {
  const std::scoped_lock lock{mutex_};
  if (const auto block = blocks_.find({Kind::kHandle, handle}); block != blocks_.end())
    ++block->second.references;
}

void Budget::map(std::uint64_t address, std::uint64_t handle) {
  retain(handle);
  const std::scoped_lock lock{mutex_};
  mappings_[address] = handle;
}

void Budget::unmap(std::uint64_t address, std::uint64_t size) {
  const std::scoped_lock lock{mutex_};
  for (auto mapping = mappings_.lower_bound(address);
       mapping != mappings_.end() && mapping->first - address < size;
       mapping = mappings_.erase(mapping))
    drop(Kind::kHandle, mapping->second);
}

void Budget::forget_all() {
  const std::scoped_lock lock{mutex_};
  // Pools and handles are the device's, and outlive a context.
  std::erase_if(blocks_, [&](const auto& entry) {
    const bool goes = entry.first.first != Kind::kHandle && !entry.second.is_pooled;
    if (goes) plain_ -= entry.second.bytes;
    return goes;
  });
  ledger_.set(held());
}

void Budget::clamp(std::size_t* free, std::size_t* total) {
  const std::scoped_lock lock{mutex_};
  const std::uint64_t most = limit();
  if (total != nullptr) *total = std::min(*total, most);
  if (free != nullptr) *free = std::min(*free, most - std::min(most, held() + ledger_.of_others()));
}

}  // namespace stoker::fence
