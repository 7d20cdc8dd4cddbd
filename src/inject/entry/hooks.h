#pragma once

// What the Python hooks call, through ctypes and with the GIL held. Nothing here throws, and most
// of it does nothing until the process has opened its file. The numbers for types, flags and scopes
// are those of wire/loop_records.h.

#include <cstdint>

#include "inject/python/interpreter.h"

#pragma GCC visibility push(default)
extern "C" {

/// Starts this process's event file.
void stoker_open() noexcept;
void stoker_close() noexcept;
/// Warns, once for the whole recording, and records no more.
void stoker_fail(const char* reason) noexcept;
void stoker_attribute(int scope, std::uint32_t id, const char* key, const char* value) noexcept;

/// What is called in every step, as built-in functions of integers, which cost a tenth of a call
/// through ctypes. See recorder/phases.h.
///   0  open_phases()
///   1  begin(type, flags, subject, site, quantity)
///   2  amend(type, flags, quantity)
///   3  end_since(outer)
PyObject* stoker_builtin(unsigned index) noexcept;
void stoker_end(int type) noexcept;
void stoker_last_gradient() noexcept;

/// An entry for `gc.callbacks`. It is native because Python discards whatever is raised inside
/// such a callback, and in bytecode that could be the user's KeyboardInterrupt.
void stoker_gc(const wchar_t* edge, void* info) noexcept;
/// Collections on this thread are now the code's own, made from `site`; -1 ends that.
void stoker_gc_site(int site) noexcept;

/// CPU time of another process, or -1 if it has ended.
std::int64_t stoker_process_cpu_ns(int pid) noexcept;
void stoker_worker_cpu(std::uint32_t loader, std::int64_t cpu_ns, std::int64_t wall_ns) noexcept;
void stoker_worker(std::uint32_t loader, std::uint32_t index, std::uint32_t pid) noexcept;

/// Starts sampling stacks, if the innermost frame outside the hooks reads as the one given.
void stoker_sample_stacks(int minor_version, const char* file, const char* function,
                          std::uint32_t line) noexcept;
/// Lets a parent process sample the calling thread.
void stoker_publish_thread() noexcept;

void stoker_push(const char* name) noexcept;
void stoker_pop() noexcept;
/// Of a GPU or, with -1, one of the user's own.
void stoker_metric(int gpu, const char* name, const char* unit, double value) noexcept;

/// The job is about to start a profiler of its own.
void stoker_step_aside() noexcept;
}
#pragma GCC visibility pop
