#include "support/old_kernel.hpp"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include <array>
#include <cstddef>
#include <cstdio>

#include "os/files.hpp"

namespace mayfly::testing {
namespace {

constexpr std::string_view wrapper_flag = "--on-old-kernel";

/// Since Linux 5.1, a new call has the same number on every architecture, from this one upwards.
constexpr unsigned first_new_call = 424;
constexpr unsigned pidfd_open_call = 434;
constexpr unsigned close_range_call = 436;

/// A filter cannot be taken off again, so the test program is its own wrapper: with the flag, it
/// becomes the command before any test starts. glibc passes constructors the arguments of main().
[[gnu::constructor(101)]] void run_as_wrapper(int count, char** words) {
  if (count < 3 || words[1] != wrapper_flag) return;
  // A container's filter answers EPERM, and an old kernel ENOSYS, on which glibc falls back.
  std::array<sock_filter, 7> rules{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                    BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, first_new_call, 0, 4),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, pidfd_open_call, 2, 0),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, close_range_call, 1, 0),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog filter{rules.size(), rules.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0) {
    execvp(words[2], words + 2);
  }
  std::perror("cannot run under the filter");
  _exit(1);
}

}  // namespace

std::vector<std::string> on_old_kernel(std::vector<std::string> words) {
  words.insert(words.begin(), {fs::read_symlink("/proc/self/exe"), std::string(wrapper_flag)});
  return words;
}

}  // namespace mayfly::testing
