#pragma once

// What the Python hooks call, through ctypes and with the GIL held. Nothing here throws, and all
// but `stoker_open` and `stoker_fail` do nothing until the process has opened its file. A forked
// child starts closed. The numbers for types, flags and scopes are those of wire/records.h.

#include <cstdint>

#pragma GCC visibility push(default)
extern "C" {

/// Starts this process's event file in the recording `folder`.
void stoker_open(const char* folder) noexcept;
void stoker_close() noexcept;
/// Warns, once for the whole recording, and records no more.
void stoker_fail(const char* folder, const char* reason) noexcept;

/// Times a phase on the calling thread. Phases of different types may nest.
void stoker_begin(int type) noexcept;
void stoker_end(int type, int flags, std::uint32_t subject, std::uint32_t site,
                std::uint64_t quantity) noexcept;

/// Backward has made its last gradient, on any thread. The rest of it is communication.
void stoker_last_gradient() noexcept;

/// An entry for `gc.callbacks`. It is native because Python discards whatever is raised inside
/// such a callback, and in bytecode that could be the user's KeyboardInterrupt.
void stoker_gc(const wchar_t* edge, void* info) noexcept;
/// Collections on this thread are now the code's own, made from `site`; -1 ends that.
void stoker_gc_site(int site) noexcept;

void stoker_attribute(int scope, std::uint32_t id, const char* key, const char* value) noexcept;

/// CPU time of another process, or -1 if it has ended.
std::int64_t stoker_process_cpu_ns(int pid) noexcept;
void stoker_worker_cpu(std::uint32_t loader, std::int64_t cpu_ns, std::int64_t wall_ns) noexcept;
}
#pragma GCC visibility pop
