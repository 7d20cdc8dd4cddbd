// Rust's `tempfile`, with which safetensors saves, opens through the C library but renames by a
// system call of its own. A seccomp filter turns those into a signal, which does them in the layer.

#include "sandbox/raw_renames.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstddef>

#include "sandbox/layer.h"

namespace stoker::sandbox {
namespace {

// In the sixth argument, which these calls do not have.
constexpr unsigned kOurs = 0x570CE12A;

void redo_in_layer(int /*signal*/, siginfo_t* info, void* context) {
  mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
#if defined(__x86_64__)
  auto& result = machine.gregs[REG_RAX];
  const std::array given{machine.gregs[REG_RDI], machine.gregs[REG_RSI], machine.gregs[REG_RDX],
                         machine.gregs[REG_R10], machine.gregs[REG_R8]};
#else
  auto& result = machine.regs[0];
  const auto& given = machine.regs;
#endif
  const int earlier = errno;
  errno = ENOSYS;
  int done = -1;
  if (info->si_syscall == SYS_renameat || info->si_syscall == SYS_renameat2) {
    const auto old_folder = static_cast<int>(given[0]);
    const auto new_folder = static_cast<int>(given[2]);
    // NOLINTBEGIN(performance-no-int-to-ptr): they come from registers.
    done = rename_unfiltered(
        old_folder, Mapped{old_folder, reinterpret_cast<const char*>(given[1]), Use::kMove, false},
        new_folder, Mapped{new_folder, reinterpret_cast<const char*>(given[3]), Use::kEntry, false},
        info->si_syscall == SYS_renameat2 ? static_cast<unsigned>(given[4]) : 0);
    // NOLINTEND(performance-no-int-to-ptr)
  }
  result = done == 0 ? 0 : -errno;
  errno = earlier;
}

[[gnu::constructor]] void catch_raw_renames() {
  if (layer_setting().empty()) return;
  struct sigaction action{};
  action.sa_sigaction = redo_in_layer;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSYS, &action, nullptr);
  std::array<sock_filter, 7> program{{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_renameat, 1, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_renameat2, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[5])),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, kOurs, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog filter{program.size(), program.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  // Without the flag, older kernels slow the process down to guard against speculation.
  syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &filter);
}

}  // namespace

int rename_unfiltered(int from_folder, const char* from, int to_folder, const char* to,
                      unsigned flags) {
  const long done = syscall(SYS_renameat2, from_folder, from, to_folder, to, flags, long{kOurs});
  // So that the mark stays in no register for a later call.
  syscall(SYS_getpid, 0L, 0L, 0L, 0L, 0L, 0L);
  return static_cast<int>(done);
}

}  // namespace stoker::sandbox
