#pragma once

// The few functions of CPython's stable ABI that the recorder calls. They are declared here, and
// weak, so that one library serves every version and also loads into programs without Python.

#include <cstddef>

#include "inject/python/process_memory.h"

// NOLINTBEGIN(readability-identifier-naming): the names are CPython's.
#pragma GCC visibility push(default)
extern "C" {
struct PyObject;
struct PyMethodDef {
  const char* name;
  PyObject* (*call)(PyObject* self, PyObject* const* arguments, std::ptrdiff_t count);
  int flags;
  const char* doc;
};
inline constexpr int kFastCall = 0x80;

[[gnu::weak]] PyObject* PyCFunction_NewEx(PyMethodDef* method, PyObject* self, PyObject* module);
[[gnu::weak]] PyObject* PyLong_FromLong(long value);
[[gnu::weak]] unsigned long PyLong_AsUnsignedLongMask(PyObject* value);
[[gnu::weak]] PyObject* PyErr_Occurred();
[[gnu::weak]] void* PyGILState_GetThisThreadState();
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

namespace stoker::recorder {

/// Zero if this thread has run no Python. It needs no GIL.
inline Address own_thread_state() {
  return PyGILState_GetThisThreadState == nullptr
             ? 0
             : reinterpret_cast<Address>(PyGILState_GetThisThreadState());
}

}  // namespace stoker::recorder
