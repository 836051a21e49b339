#include "os/process/guard.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <climits>
#include <cstdio>
#include <set>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "os/children.hpp"
#include "os/process/process.hpp"
#include "os/process/service_manager.hpp"
#include "os/signals.hpp"

namespace mayfly::inline os {
namespace {

constexpr char ready_message = '!';
constexpr char signal_message = 's';  ///< Its second byte is the signal for the front to die of.
constexpr char follow_parent_message = 'p';
constexpr char follow_input_message = 'i';

pid_t caller = 0;  ///< The front's parent.
pid_t front_group = 0;
int front_channel = -1;
sigset_t taken_signals;
const Sweep* sweep_folder = nullptr;
std::optional<std::vector<int>> callers_descriptors;  ///< Set by detach().

struct Helper {
  pid_t pid = 0;  ///< 0 in the child.
  Fd channel;
};

/// Forks. Each side gets its end of a channel.
Helper fork_with_channel() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw_errno("cannot create a socket pair");
  }
  Fd ours(ends[0]);
  Fd theirs(ends[1]);
  const pid_t pid = fork();
  if (pid < 0) throw_errno("cannot start a process");
  return {pid, std::move(pid > 0 ? ours : theirs)};
}

/// The child runs `body` with its end of the channel, and never returns.
Helper fork_helper(const std::function<int(int channel)>& body) {
  Helper helper = fork_with_channel();
  if (helper.pid > 0) return helper;
  const int status = body(helper.channel.get());
  std::fflush(nullptr);
  _exit(status);
}

/// A signal does not say whether it went to one process or to the whole group, in which case the
/// user's command already has it. The *witness* is an idle member of the group that can be asked.
/// The kernel signals a group's newest member first, so the witness has it before the front wakes.
int witness_signals(int channel) {
  for (int signal = 0; recv(channel, &signal, sizeof signal, 0) > 0;) {
    sigset_t asked;
    sigemptyset(&asked);
    sigaddset(&asked, signal);
    const timespec no_wait{};
    const bool pending = sigtimedwait(&asked, nullptr, &no_wait) == signal;
    send(channel, &pending, sizeof pending, MSG_NOSIGNAL);
  }
  return 0;
}

bool ask_witness(const Helper& witness, int signal) {
  bool pending = false;
  send(witness.channel.get(), &signal, sizeof signal, MSG_NOSIGNAL);
  recv(witness.channel.get(), &pending, sizeof pending, 0);
  return pending;
}

void relay(const Helper& worker, const RelayedSignal& relayed) {
  send(worker.channel.get(), &relayed, sizeof relayed, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void relay_pending_signals(const Fd& signals, const Helper& worker, const Helper& witness) {
  for (signalfd_siginfo info{}; read(signals.get(), &info, sizeof info) > 0;) {
    const auto signal = static_cast<int>(info.ssi_signo);
    if (signal == SIGTSTP) {
      if (info.ssi_code == SI_KERNEL) kill(0, SIGCONT);
    } else if (signal != SIGCHLD) {
      relay(worker, {signal, ask_witness(witness, signal)});
    }
  }
}

/// Reads and drops what has arrived. Returns whether the stream has ended.
bool has_ended(int stream) {
  std::array<char, 4096> ignored;
  const ssize_t size = read(stream, ignored.data(), ignored.size());
  return size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR);
}

/// What the worker has told the front.
struct WorkerReport {
  std::set<fs::path> folders;
  int signal = 0;
};

/// Relays until the worker ends.
WorkerReport serve_worker(const Helper& worker, const Helper& witness,
                          const std::function<void()>& on_ready) {
  sigset_t taken = taken_signals;
  // With no shell above to resume it, a group ignores Ctrl-Z. The worker, a parent outside the
  // group, makes the kernel think that there is one, so the front undoes the stop.
  if (getsid(0) == getpgrp()) sigaddset(&taken, SIGTSTP);
  pthread_sigmask(SIG_BLOCK, &taken, nullptr);
  const Fd signals(signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK));

  WorkerReport report;
  std::array<pollfd, 3> polled{
      {{signals.get(), POLLIN, 0}, {worker.channel.get(), POLLIN, 0}, {-1, POLLIN, 0}}};
  pollfd& input = polled[2];
  for (bool follows_parent = false;;) {
    if ((follows_parent && getppid() != caller) || (input.revents != 0 && has_ended(input.fd))) {
      relay(worker, {.signal = caller_gone});
      follows_parent = false;
      input.fd = -1;
    }
    if (poll(polled.data(), polled.size(), -1) < 0) continue;
    relay_pending_signals(signals, worker, witness);
    if (polled[1].revents == 0) continue;
    std::array<char, PATH_MAX> message;
    const ssize_t size = recv(worker.channel.get(), message.data(), message.size(), 0);
    // If the worker ends with a relayed signal unread, that error comes before its last messages.
    if (size < 0 && errno == ECONNRESET) continue;
    if (size <= 0) return report;
    if (message[0] == '/') {
      report.folders.emplace(std::string(message.data(), static_cast<size_t>(size)));
    } else if (message[0] == ready_message) {
      on_ready();
    } else if (message[0] == signal_message) {
      report.signal = static_cast<unsigned char>(message[1]);
    } else if (message[0] == follow_parent_message) {
      // The kernel also sends this when only the thread that started mayfly ends, so it is a
      // harmless signal that wakes this loop to look at the parent's id.
      prctl(PR_SET_PDEATHSIG, SIGCHLD);
      follows_parent = true;
    } else if (message[0] == follow_input_message) {
      input.fd = STDIN_FILENO;
    } else {
      relay(worker, {});
    }
  }
}

/// When a background job touches the terminal, the kernel stops its whole group. The shell watches
/// only the front, and `fg` resumes only a job that it has seen stop.
void stop_with_the_job() {
  sigset_t stops;
  sigemptyset(&stops);
  for (const int signal : {SIGTTIN, SIGTTOU}) {
    if (sigismember(&original_signal_mask(), signal) == 0) sigaddset(&stops, signal);
  }
  pthread_sigmask(SIG_UNBLOCK, &stops, nullptr);
}

void become_worker(int channel) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  // 0 is a group outside this pid namespace, which no process could join again.
  front_group = getpgrp();
  if (front_group != 0) setpgid(0, 0);
  front_channel = channel;
  take_signals(taken_signals, channel);
}

/// Returns the worker's exit status, after cleaning up for it if it was killed.
ExitStatus reap_worker(const Helper& worker, const WorkerReport& report) {
  const int status = reap_owned(worker.pid);
  if (WIFEXITED(status)) return {WEXITSTATUS(status), report.signal};
  end_strays(Strays::all);
  for (const auto& folder : report.folders) (*sweep_folder)(folder);
  return {128 + WTERMSIG(status), WTERMSIG(status)};
}

/// What mayfly has opened so far is closed on exec, so every other descriptor is the caller's.
std::vector<int> list_callers_descriptors() {
  std::vector<int> found;
  for (const auto& name : list_names("/proc/self/fd")) {
    const int fd = parse_number<int>(name).value_or(-1);
    if (fd > STDERR_FILENO && fcntl(fd, F_GETFD) == 0) found.push_back(fd);
  }
  return found;
}

void let_go_of_caller() {
  const Fd nothing = open_file("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing.get(), stream);
  for (const int fd : *callers_descriptors) ::close(fd);
  if (chdir("/") != 0) throw_errno("cannot enter /");
}

/// Tells the starter 0 when the worker is ready, and its exit status when it has ended.
[[noreturn]] void guard_detached(const Helper& worker, const Fd& starter) {
  let_go_of_caller();
  const auto tell = [&](int status) { send(starter.get(), &status, sizeof status, MSG_NOSIGNAL); };
  tell(reap_worker(worker, serve_worker(worker, Helper(), [&] { tell(0); })).code);
  _exit(0);
}

}  // namespace

int run_guarded(const std::function<int()>& work, const Sweep& sweep) {
  caller = getppid();
  taken_signals = block_signals();
  sweep_folder = &sweep;
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  // A shell that execs mayfly may hand down children of its own, which are not ours to end.
  disown_children();

  const Helper worker = fork_helper([&](int channel) {
    become_worker(channel);
    const int status = work();
    const int signal = signal_behind(status);
    end_strays(signal != 0 ? Strays::all : Strays::in_session);
    const std::array message{signal_message, static_cast<char>(signal)};
    if (signal != 0) send(front_channel, message.data(), message.size(), MSG_NOSIGNAL);
    return status;
  });
  const Helper witness = fork_helper([&](int channel) {
    ::close(worker.channel.get());
    return witness_signals(channel);
  });

  stop_with_the_job();
  const WorkerReport report = serve_worker(worker, witness, notify_service_manager);
  kill(witness.pid, SIGKILL);
  reap_owned(witness.pid);
  const ExitStatus status = reap_worker(worker, report);
  if (status.signal != 0) die_of(status.signal);
  return status.code;
}

std::optional<int> detach() {
  const Helper front = fork_with_channel();
  if (front.pid > 0) {
    // The new front counts as a stray, so an interruption here ends it too.
    wait_for({{front.channel.get()}});
    int status = own_failure_status;
    recv(front.channel.get(), &status, sizeof status, 0);
    if (status == 0) disown_children();
    return status;
  }
  ::close(front_channel);
  setsid();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  callers_descriptors = list_callers_descriptors();
  static Helper worker;
  worker = fork_with_channel();
  if (worker.pid > 0) guard_detached(worker, front.channel);
  become_worker(worker.channel.get());
  return std::nullopt;
}

void announce_ready() {
  if (callers_descriptors) let_go_of_caller();
  send(front_channel, &ready_message, 1, MSG_NOSIGNAL);
}

void end_with_parent() {
  send(front_channel, &follow_parent_message, 1, MSG_NOSIGNAL);
}

void end_with_input() {
  send(front_channel, &follow_input_message, 1, MSG_NOSIGNAL);
}

void sweep_if_killed(const fs::path& folder) {
  const std::string message = fs::absolute(folder).string();
  send(front_channel, message.data(), message.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
}

pid_t user_process_group() {
  return front_group;
}

}  // namespace mayfly::inline os
