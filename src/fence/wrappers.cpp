// The driver's functions that take or give back memory, and the ways in which a program finds them:
// by linking, by dlsym, and by cuGetProcAddress, as the CUDA runtime does.

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "fence/budget.h"
#include "fence/driver.h"

#undef cuGetProcAddress
#define STOKER_EXPORT extern "C" __attribute__((visibility("default")))

namespace {

using stoker::fence::Budget;
using stoker::fence::call_driver;
using Kind = Budget::Kind;

void* ours_for(std::string_view name, void* theirs);

template <typename... Arguments>
CUresult allocate(Kind kind, const char* name, CUdeviceptr* pointer, std::size_t bytes,
                  Arguments... rest) {
  return Budget::get().admit(kind, bytes, pointer,
                             [&] { return call_driver(name, pointer, bytes, rest...); });
}

template <typename... Arguments>
CUresult give_back(const char* name, CUdeviceptr pointer, Arguments... rest) {
  Budget::get().release(Kind::kPointer, pointer);
  return call_driver(name, pointer, rest...);
}

template <typename Description>
CUresult create_array(const char* name, CUarray* array, const Description* shape,
                      std::size_t depth) {
  if (shape == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const int format = shape->Format;
  const bool is_byte = format == CU_AD_FORMAT_UNSIGNED_INT8 || format == CU_AD_FORMAT_SIGNED_INT8;
  const bool is_short = format == CU_AD_FORMAT_UNSIGNED_INT16 ||
                        format == CU_AD_FORMAT_SIGNED_INT16 || format == CU_AD_FORMAT_HALF;
  const std::size_t bytes = shape->Width * std::max<std::size_t>(shape->Height, 1) *
                            std::max<std::size_t>(depth, 1) * shape->NumChannels *
                            (is_byte    ? 1
                             : is_short ? 2
                                        : 4);
  return Budget::get().admit(Kind::kArray, bytes, array,
                             [&] { return call_driver(name, array, shape); });
}

template <typename... Arguments>
CUresult look_up(const char* name, const char* symbol, void** function, Arguments... rest) {
  const CUresult result = call_driver(name, symbol, function, rest...);
  if (result == CUDA_SUCCESS && function != nullptr) *function = ours_for(symbol, *function);
  return result;
}

}  // namespace

// NOLINTBEGIN(readability-*-naming, readability-inconsistent-*): the declarations are NVIDIA's.
STOKER_EXPORT CUresult cuMemAlloc_v2(CUdeviceptr* pointer, std::size_t bytes) {
  return allocate(Kind::kPointer, __func__, pointer, bytes);
}
STOKER_EXPORT CUresult cuMemAllocManaged(CUdeviceptr* pointer, std::size_t bytes, unsigned flags) {
  return allocate(Kind::kPointer, __func__, pointer, bytes, flags);
}
STOKER_EXPORT CUresult cuMemAllocPitch_v2(CUdeviceptr* pointer, std::size_t* pitch,
                                          std::size_t width, std::size_t height, unsigned element) {
  constexpr std::size_t kUsualPitch = 512;
  const std::size_t bytes = (width + kUsualPitch - 1) / kUsualPitch * kUsualPitch * height;
  return Budget::get().admit(Kind::kPointer, bytes, pointer, [&] {
    return call_driver("cuMemAllocPitch_v2", pointer, pitch, width, height, element);
  });
}
STOKER_EXPORT CUresult cuMemFree_v2(CUdeviceptr pointer) { return give_back(__func__, pointer); }

STOKER_EXPORT CUresult cuMemAllocAsync(CUdeviceptr* pointer, std::size_t bytes, CUstream stream) {
  return allocate(Kind::kPooled, __func__, pointer, bytes, stream);
}
STOKER_EXPORT CUresult cuMemAllocAsync_ptsz(CUdeviceptr* pointer, std::size_t bytes,
                                            CUstream stream) {
  return allocate(Kind::kPooled, __func__, pointer, bytes, stream);
}
STOKER_EXPORT CUresult cuMemAllocFromPoolAsync(CUdeviceptr* pointer, std::size_t bytes,
                                               CUmemoryPool pool, CUstream stream) {
  return allocate(Kind::kPooled, __func__, pointer, bytes, pool, stream);
}
STOKER_EXPORT CUresult cuMemAllocFromPoolAsync_ptsz(CUdeviceptr* pointer, std::size_t bytes,
                                                    CUmemoryPool pool, CUstream stream) {
  return allocate(Kind::kPooled, __func__, pointer, bytes, pool, stream);
}
STOKER_EXPORT CUresult cuMemFreeAsync(CUdeviceptr pointer, CUstream stream) {
  return give_back(__func__, pointer, stream);
}
STOKER_EXPORT CUresult cuMemFreeAsync_ptsz(CUdeviceptr pointer, CUstream stream) {
  return give_back(__func__, pointer, stream);
}
STOKER_EXPORT CUresult cuMemPoolDestroy(CUmemoryPool pool) {
  Budget::get().release(Kind::kPooled, reinterpret_cast<std::uint64_t>(pool));
  return call_driver(__func__, pool);
}

STOKER_EXPORT CUresult cuArrayCreate_v2(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* shape) {
  return create_array(__func__, array, shape, 1);
}
STOKER_EXPORT CUresult cuArray3DCreate_v2(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* shape) {
  return create_array(__func__, array, shape, shape == nullptr ? 0 : shape->Depth);
}
STOKER_EXPORT CUresult cuArrayDestroy(CUarray array) {
  Budget::get().release(Kind::kArray, reinterpret_cast<std::uint64_t>(array));
  return call_driver(__func__, array);
}

STOKER_EXPORT CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, std::size_t bytes,
                                   const CUmemAllocationProp* properties,
                                   unsigned long long flags) {
  const bool on_gpu =
      properties != nullptr && properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE;
  return Budget::get().admit(Kind::kHandle, on_gpu ? bytes : 0, handle, [&] {
    return call_driver("cuMemCreate", handle, bytes, properties, flags);
  });
}
STOKER_EXPORT CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle* handle,
                                                   void* address) {
  const CUresult result = call_driver(__func__, handle, address);
  if (result == CUDA_SUCCESS) Budget::get().retain(*handle);
  return result;
}
STOKER_EXPORT CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  Budget::get().release(Kind::kHandle, handle);
  return call_driver(__func__, handle);
}
STOKER_EXPORT CUresult cuMemMap(CUdeviceptr address, std::size_t size, std::size_t offset,
                                CUmemGenericAllocationHandle handle, unsigned long long flags) {
  const CUresult result = call_driver(__func__, address, size, offset, handle, flags);
  if (result == CUDA_SUCCESS) Budget::get().map(address, handle);
  return result;
}
STOKER_EXPORT CUresult cuMemUnmap(CUdeviceptr address, std::size_t size) {
  Budget::get().unmap(address, size);
  return call_driver(__func__, address, size);
}

STOKER_EXPORT CUresult cuDevicePrimaryCtxReset_v2(CUdevice device) {
  const CUresult result = call_driver(__func__, device);
  if (result == CUDA_SUCCESS) Budget::get().forget_all();
  return result;
}
STOKER_EXPORT CUresult cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
  const CUresult result = call_driver(__func__, free, total);
  if (result == CUDA_SUCCESS) Budget::get().clamp(free, total);
  return result;
}
STOKER_EXPORT CUresult cuDeviceTotalMem_v2(std::size_t* total, CUdevice device) {
  const CUresult result = call_driver(__func__, total, device);
  if (result == CUDA_SUCCESS) Budget::get().clamp(nullptr, total);
  return result;
}

STOKER_EXPORT CUresult cuGetProcAddress(const char* symbol, void** function, int version,
                                        cuuint64_t flags) {
  return look_up(__func__, symbol, function, version, flags);
}
STOKER_EXPORT CUresult cuGetProcAddress_v2(const char* symbol, void** function, int version,
                                           cuuint64_t flags,
                                           CUdriverProcAddressQueryResult* status) {
  return look_up(__func__, symbol, function, version, flags, status);
}

STOKER_EXPORT void* dlsym(void* library, const char* name) noexcept {
  stoker::fence::Dlsym* const real = stoker::fence::real_dlsym();
  // These depend on who calls, so the real one has to see our caller's address and not ours.
  if (library == RTLD_NEXT || library == RTLD_DEFAULT) return real(library, name);
  void* const found = real(library, name);
  return ours_for(name, found);
}
// NOLINTEND(readability-*-naming, readability-inconsistent-*)

namespace {

/// A name without its version may stand for any of several functions, so the address decides.
void* ours_for(std::string_view name, void* theirs) {
  if (theirs == nullptr || !name.starts_with("cu")) return theirs;
#define STOKER_WRAPPER(function) \
  std::pair { #function, reinterpret_cast<void*>(function) }
  const std::array wrappers{STOKER_WRAPPER(cuMemAlloc_v2),
                            STOKER_WRAPPER(cuMemAllocManaged),
                            STOKER_WRAPPER(cuMemAllocPitch_v2),
                            STOKER_WRAPPER(cuMemFree_v2),
                            STOKER_WRAPPER(cuMemAllocAsync),
                            STOKER_WRAPPER(cuMemAllocAsync_ptsz),
                            STOKER_WRAPPER(cuMemAllocFromPoolAsync),
                            STOKER_WRAPPER(cuMemAllocFromPoolAsync_ptsz),
                            STOKER_WRAPPER(cuMemFreeAsync),
                            STOKER_WRAPPER(cuMemFreeAsync_ptsz),
                            STOKER_WRAPPER(cuMemPoolDestroy),
                            STOKER_WRAPPER(cuArrayCreate_v2),
                            STOKER_WRAPPER(cuArray3DCreate_v2),
                            STOKER_WRAPPER(cuArrayDestroy),
                            STOKER_WRAPPER(cuMemCreate),
                            STOKER_WRAPPER(cuMemRetainAllocationHandle),
                            STOKER_WRAPPER(cuMemRelease),
                            STOKER_WRAPPER(cuMemMap),
                            STOKER_WRAPPER(cuMemUnmap),
                            STOKER_WRAPPER(cuDevicePrimaryCtxReset_v2),
                            STOKER_WRAPPER(cuMemGetInfo_v2),
                            STOKER_WRAPPER(cuDeviceTotalMem_v2),
                            STOKER_WRAPPER(cuGetProcAddress),
                            STOKER_WRAPPER(cuGetProcAddress_v2)};
#undef STOKER_WRAPPER
  void* found = theirs;
  for (const auto& [full_name, ours] : wrappers) {
    if (std::string_view{full_name}.starts_with(name) &&
        stoker::fence::driver_symbol(full_name) == theirs)
      found = ours;
  }
  dlerror();  // NOLINT(concurrency-mt-unsafe): our look-ups' failures are not the caller's.
  return found;
}

}  // namespace
