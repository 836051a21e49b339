#include "os/signals.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include <algorithm>
#include <atomic>
#include <map>

#include "base/error.hpp"
#include "os/children.hpp"

namespace mayfly::inline os {
namespace {

sigset_t mask_at_start;
thread_local int signal_fd = -1;
thread_local int relay_fd = -1;
thread_local int unanswered_marks = 0;

std::atomic<int> last_fatal_signal = 0;

[[noreturn]] void interrupt(int signal, bool reached_group = false) {
  last_fatal_signal = signal;
  throw Interrupted{signal, reached_group};
}

void take_direct_signal() {
  signalfd_siginfo info{};
  if (read(signal_fd, &info, sizeof info) != sizeof info) return;
  if (info.ssi_signo != SIGCHLD) interrupt(static_cast<int>(info.ssi_signo));
  reap_strays();
}

void take_relayed_signal() {
  RelayedSignal relayed;
  if (recv(relay_fd, &relayed, sizeof relayed, 0) <= 0) interrupt(SIGKILL);
  if (relayed.signal != 0)
    interrupt(relayed.signal, relayed.reached_group && unanswered_marks == 0);
  --unanswered_marks;
}

}  // namespace

sigset_t block_signals() {
  // An ignored SIGCHLD, which exec keeps, would make the kernel discard exit statuses.
  std::signal(SIGCHLD, SIG_DFL);
  sigset_t taken;
  sigemptyset(&taken);
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGCHLD}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&taken, signal);
  }
  // These turn into errors, or let a process outside the foreground group write to the terminal.
  sigset_t blocked = taken;
  for (const int signal : {SIGPIPE, SIGXFSZ, SIGTTOU, SIGTTIN}) sigaddset(&blocked, signal);
  pthread_sigmask(SIG_BLOCK, &blocked, &mask_at_start);
  return taken;
}

const sigset_t& original_signal_mask() {
  return mask_at_start;
}

void take_signals(const sigset_t& signals, int channel) {
  signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
  if (signal_fd < 0) throw_errno("cannot watch for signals");
  relay_fd = channel;
}

void mark_group_joined() {
  if (send(relay_fd, "?", 1, MSG_NOSIGNAL) == 1) ++unanswered_marks;
}

std::optional<size_t> wait_for(const std::vector<Watch>& watches, std::optional<Seconds> timeout) {
  std::vector<pollfd> polled{{signal_fd, POLLIN, 0}, {relay_fd, POLLIN, 0}};
  const size_t first = polled.size();
  for (const auto& watch : watches) {
    polled.push_back({watch.fd, static_cast<short>(watch.for_writing ? POLLOUT : POLLIN), 0});
  }
  const Stopwatch waited;
  for (;;) {
    const double left = timeout ? std::max(0.0, timeout->count() - waited.seconds()) : 0;
    const auto whole = static_cast<time_t>(left);
    const timespec limit{whole, static_cast<long>((left - static_cast<double>(whole)) * 1e9)};
    const int ready = ppoll(polled.data(), polled.size(), timeout ? &limit : nullptr, nullptr);
    if (ready == 0) return std::nullopt;
    if (ready < 0 && errno == EINTR) continue;
    if (ready < 0) throw_errno("cannot wait");
    if (polled[0].revents != 0) take_direct_signal();
    if (polled[1].revents != 0) take_relayed_signal();
    for (size_t i = first; i < polled.size(); ++i) {
      if (polled[i].revents != 0) return i - first;
    }
  }
}

void throw_if_interrupted() {
  if (signal_fd >= 0) wait_for({}, Seconds(0));
}

void note_command_signal(int signal) {
  last_fatal_signal = signal;
}

int signal_behind(int status) {
  return status == 128 + last_fatal_signal ? last_fatal_signal.load() : 0;
}

void die_of(int signal) {
  // The core dump of a crash is the command's, and one of mayfly's must not replace it.
  prctl(PR_SET_DUMPABLE, 0);
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
}

std::string signal_name(int signal) {
  // glibc has sigabbrev_np only since 2.32.
  static const std::map<int, const char*> names{
      {SIGHUP, "HUP"},   {SIGINT, "INT"},   {SIGQUIT, "QUIT"}, {SIGILL, "ILL"},   {SIGTRAP, "TRAP"},
      {SIGABRT, "ABRT"}, {SIGBUS, "BUS"},   {SIGFPE, "FPE"},   {SIGKILL, "KILL"}, {SIGUSR1, "USR1"},
      {SIGSEGV, "SEGV"}, {SIGUSR2, "USR2"}, {SIGPIPE, "PIPE"}, {SIGALRM, "ALRM"}, {SIGTERM, "TERM"},
      {SIGXCPU, "XCPU"}, {SIGXFSZ, "XFSZ"}, {SIGSYS, "SYS"}};
  const auto found = names.find(signal);
  return found != names.end() ? fmt::format("SIG{}", found->second)
                              : fmt::format("signal {}", signal);
}

}  // namespace mayfly::inline os
