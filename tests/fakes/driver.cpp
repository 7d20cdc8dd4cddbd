// The memory functions of NVIDIA's driver, for a GPU of 16 GiB that never refuses.

#include <cuda.h>
#include <dlfcn.h>

#include <algorithm>
#include <map>
#include <string>

namespace {

constexpr std::size_t kTotal = std::size_t{16} << 30U;

struct Pool {
  std::map<CUdeviceptr, std::size_t> blocks;
  cuuint64_t used = 0;
  cuuint64_t reserved = 0;
};

Pool& the_pool() {
  static Pool pool;
  return pool;
}

CUresult fresh(unsigned long long* key) {
  static unsigned long long last = 0;
  *key = last += 1ULL << 40U;
  return CUDA_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-*-naming, readability-inconsistent-*, readability-named-parameter)
CUresult cuMemAlloc_v2(CUdeviceptr* pointer, size_t) { return fresh(pointer); }
CUresult cuMemAllocManaged(CUdeviceptr* pointer, size_t, unsigned) { return fresh(pointer); }
CUresult cuMemFree_v2(CUdeviceptr) { return CUDA_SUCCESS; }

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t, const CUmemAllocationProp*,
                     unsigned long long) {
  return fresh(handle);
}
CUresult cuMemMap(CUdeviceptr, size_t, size_t, CUmemGenericAllocationHandle, unsigned long long) {
  return CUDA_SUCCESS;
}
CUresult cuMemUnmap(CUdeviceptr, size_t) { return CUDA_SUCCESS; }
CUresult cuMemRelease(CUmemGenericAllocationHandle) { return CUDA_SUCCESS; }

CUresult cuMemAllocAsync(CUdeviceptr* pointer, size_t bytes, CUstream) {
  fresh(pointer);
  the_pool().used += the_pool().blocks[*pointer] = bytes;
  the_pool().reserved = std::max(the_pool().reserved, the_pool().used);
  return CUDA_SUCCESS;
}
CUresult cuMemFreeAsync(CUdeviceptr pointer, CUstream) {
  the_pool().used -= the_pool().blocks[pointer];
  return CUDA_SUCCESS;
}
CUresult cuPointerGetAttribute(void* value, CUpointer_attribute, CUdeviceptr) {
  *static_cast<Pool**>(value) = &the_pool();
  return CUDA_SUCCESS;
}
CUresult cuMemPoolGetAttribute(CUmemoryPool, CUmemPool_attribute, void* value) {
  *static_cast<cuuint64_t*>(value) = the_pool().reserved;
  return CUDA_SUCCESS;
}
CUresult cuMemPoolTrimTo(CUmemoryPool, size_t) {
  the_pool().reserved = the_pool().used;
  return CUDA_SUCCESS;
}

CUresult cuMemGetInfo_v2(size_t* free, size_t* total) {
  *free = *total = kTotal;
  return CUDA_SUCCESS;
}
CUresult cuDeviceTotalMem_v2(size_t* total, CUdevice) {
  *total = kTotal;
  return CUDA_SUCCESS;
}

CUresult cuGetProcAddress_v2(const char* name, void** function, int, cuuint64_t,
                             CUdriverProcAddressQueryResult*) {
  const std::map<std::string, void*> known{
      {"cuMemAlloc", reinterpret_cast<void*>(cuMemAlloc_v2)},
      {"cuGetProcAddress", reinterpret_cast<void*>(cuGetProcAddress_v2)}};
  *function = known.contains(name) ? known.at(name) : nullptr;
  return CUDA_SUCCESS;
}
// NOLINTEND(readability-*-naming, readability-inconsistent-*, readability-named-parameter)
