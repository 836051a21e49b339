#include "os/children.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <mutex>
#include <set>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "os/files.hpp"
#include "os/poll_until.hpp"

namespace mayfly::inline os {
namespace {

constexpr Seconds stray_grace{2};

std::mutex owned_mutex;
std::set<pid_t> owned;

bool has_children() {
  siginfo_t info{};
  return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/// Reads all of /proc, as not every kernel lists a process's children.
std::vector<pid_t> list_strays(Strays which) {
  std::vector<pid_t> strays;
  if (!has_children()) return strays;
  for (const auto& name : list_names("/proc", std::nothrow)) {
    const auto pid = parse_number<pid_t>(name);
    siginfo_t info{};
    if (!pid || owned.contains(*pid)) continue;
    if (waitid(P_PID, static_cast<id_t>(*pid), &info, WEXITED | WNOHANG | WNOWAIT) != 0) continue;
    if (which == Strays::all || getsid(*pid) == getsid(0)) strays.push_back(*pid);
  }
  return strays;
}

}  // namespace

pid_t spawn_owned(const std::function<pid_t()>& spawn) {
  const std::lock_guard lock(owned_mutex);
  const pid_t pid = spawn();
  // A signal to such an id would go to a whole group, or to every process of the user.
  if (pid <= 0) throw Error("a new process has the id {}", pid);
  return *owned.insert(pid).first;
}

int reap_owned(pid_t pid) noexcept {
  int status = 0;
  while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
  }
  const std::lock_guard lock(owned_mutex);
  owned.erase(pid);
  return status;
}

void disown_children() {
  const std::lock_guard lock(owned_mutex);
  for (const pid_t pid : list_strays(Strays::all)) owned.insert(pid);
}

void reap_strays() noexcept {
  const std::lock_guard lock(owned_mutex);
  for (;;) {
    siginfo_t info{};
    waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT);
    if (info.si_pid == 0 || owned.contains(info.si_pid)) return;
    waitpid(info.si_pid, nullptr, 0);
  }
}

void end_strays(Strays which) noexcept {
  const std::lock_guard lock(owned_mutex);
  const Stopwatch waited;
  for (auto strays = list_strays(which); !strays.empty(); strays = list_strays(which)) {
    for (const pid_t pid : strays) {
      kill(pid, SIGTERM);
      kill(pid, SIGCONT);
    }
    for (const pid_t pid : strays) {
      const auto is_reaped = [pid] { return waitpid(pid, nullptr, WNOHANG) != 0; };
      if (poll_until(stray_grace - Seconds(waited.seconds()), is_reaped)) continue;
      if (kill(pid, SIGKILL) == 0) {
        waitpid(pid, nullptr, 0);
      } else {
        owned.insert(pid);  // It took another user's id, so it is not ours to end.
      }
    }
  }
}

}  // namespace mayfly::inline os
