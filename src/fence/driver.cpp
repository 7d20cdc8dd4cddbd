#include "fence/driver.h"

#include <dlfcn.h>

#include <atomic>
#include <initializer_list>

namespace stoker::fence {

Dlsym* real_dlsym() {
  static std::atomic<Dlsym*> found{nullptr};
  // The later two are the first versions on x86-64 and on Arm.
  for (const char* const version : {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17"}) {
    if (found == nullptr) found = reinterpret_cast<Dlsym*>(dlvsym(RTLD_NEXT, "dlsym", version));
  }
  return found;
}

void* driver_symbol(const char* name) {
  static std::atomic<void*> driver{nullptr};
  if (driver == nullptr) driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  return driver == nullptr ? nullptr : real_dlsym()(driver, name);
}

}  // namespace stoker::fence
