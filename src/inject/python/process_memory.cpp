#include "inject/python/process_memory.h"

#include <sys/uio.h>

#include <algorithm>
#include <cstring>

namespace stoker::recorder {

bool ProcessMemory::copy(Address from, void* to, std::size_t size) const {
  const iovec local{to, size};
  const iovec remote{reinterpret_cast<void*>(from), size};  // NOLINT(performance-no-int-to-ptr)
  return process_vm_readv(pid_, &local, 1, &remote, 1, 0) == static_cast<ssize_t>(size);
}

bool ProcessMemory::read(Address from, void* to, std::size_t size) {
  const std::size_t offset = from % kPageBytes;
  if (offset + size > kPageBytes) return copy(from, to, size);
  auto* const end = pages_.begin() + std::min(used_, pages_.size());
  auto* page = std::ranges::find(pages_.begin(), end, from - offset, &Page::start);
  if (page == end) {
    page = &pages_[used_ % pages_.size()];
    if (!copy(from - offset, page->bytes.data(), kPageBytes)) return false;
    page->start = from - offset;
    ++used_;
  }
  std::memcpy(to, page->bytes.data() + offset, size);
  return true;
}

}  // namespace stoker::recorder
