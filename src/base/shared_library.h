#pragma once

#include <dlfcn.h>

namespace stoker {

/// A library opened at run time. It stays loaded, since NVIDIA's start threads of their own.
class SharedLibrary {
 public:
  explicit SharedLibrary(const char* path) : handle_(dlopen(path, RTLD_LAZY | RTLD_LOCAL)) {}

  explicit operator bool() const { return handle_ != nullptr; }

  /// Null if it has no such function.
  template <typename Function>
  Function* get(const char* name) const {
    return handle_ == nullptr ? nullptr : reinterpret_cast<Function*>(dlsym(handle_, name));
  }

  template <typename Function>
  bool find(const char* name, Function*& function) const {
    function = get<Function>(name);
    return function != nullptr;
  }

 private:
  void* handle_;
};

}  // namespace stoker
