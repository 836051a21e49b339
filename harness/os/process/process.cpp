#include "os/process/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <boost/version.hpp>
#include <utility>

#define BOOST_PROCESS_USE_STD_FS
#if BOOST_VERSION >= 108600
#include <boost/process/v1/child.hpp>
#include <boost/process/v1/exe.hpp>
#include <boost/process/v1/extend.hpp>
#else
#include <boost/process/child.hpp>
#include <boost/process/exe.hpp>
#include <boost/process/extend.hpp>
#endif

#include "base/strings.hpp"
#include "os/children.hpp"
#include "os/folder_entries.hpp"
#include "os/process/guard.hpp"
#include "os/signals.hpp"

namespace mayfly::inline os {
namespace {

#if BOOST_VERSION >= 108600
namespace bp = boost::process::v1;
#else
namespace bp = boost::process;
#endif

constexpr Seconds stop_grace{3};
constexpr std::uint64_t captured_bytes = 1 << 20;

std::optional<mode_t> original_umask;

/// The null-terminated array that exec takes.
class CStrings {
 public:
  explicit CStrings(std::vector<std::string> strings) : strings_(std::move(strings)) {
    for (auto& text : strings_) pointers_.push_back(text.data());
    pointers_.push_back(nullptr);
  }
  char** get() { return pointers_.data(); }

 private:
  std::vector<std::string> strings_;
  std::vector<char*> pointers_;
};

bool redirect(const Launch& launch, int from, int stream) {
  if (from < 0 && launch.foreground) return true;
  if (from < 0) from = open("/dev/null", O_RDWR | O_CLOEXEC);
  return from == stream || dup2(from, stream) == stream;
}

/// Marks all descriptors but the three streams. close_range(2) does the same, but only since Linux
/// 5.11.
void close_others_on_exec() {
  const Fd folder(open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  for_each_entry(folder.get(), [](const char* name) {
    const int fd = parse_number<int>(name).value_or(0);
    if (fd > STDERR_FILENO) fcntl(fd, F_SETFD, FD_CLOEXEC);
  });
}

/// Runs between fork and exec, so it may only make system calls.
bool prepare_child(const Launch& launch, pid_t parent) {
  if (!redirect(launch, launch.input, 0) || !redirect(launch, launch.output, 1) ||
      !redirect(launch, launch.errors, 2)) {
    return false;
  }
  sigset_t mask = original_signal_mask();
  if (launch.foreground) {
    if (user_process_group() != 0) setpgid(0, user_process_group());
    if (original_umask) umask(*original_umask);
  } else {
    setsid();
    close_others_on_exec();
    for (const int signal : {SIGINT, SIGQUIT, SIGTERM}) std::signal(signal, SIG_DFL);
    sigemptyset(&mask);
  }
  for (const int passed : launch.passed) fcntl(passed, F_SETFD, 0);
  if (!launch.directory.empty() && chdir(launch.directory.c_str()) != 0) return false;
  if (launch.account && !become(*launch.account)) return false;
  // A change of user clears this, so it comes last.
  prctl(PR_SET_PDEATHSIG, launch.stop_signal);
  return getppid() == parent && sigprocmask(SIG_SETMASK, &mask, nullptr) == 0;
}

pid_t spawn(const std::string& program, const std::vector<std::string>& words,
            const Launch& launch) {
  std::vector<std::string> assignments;
  for (const auto& [name, value] : launch.environment) {
    assignments.push_back(fmt::format("{}={}", name, value));
  }
  CStrings arguments(words);
  CStrings variables(std::move(assignments));
  const pid_t parent = getpid();
  std::error_code error;
  bp::child child(
      bp::exe = program, error, bp::extend::on_exec_setup = [&](auto& executor) {
        executor.exe = program.c_str();
        executor.cmd_line = arguments.get();
        executor.env = variables.get();
        if (prepare_child(launch, parent)) return;
        // set_error alone would not stop the exec.
        executor.set_error(std::error_code(errno, std::system_category()), "cannot prepare");
        _exit(own_failure_status);
      });
  // With no descriptors for its pipe, Boost reports no error and gives the id -1.
  if (!error && !child.valid()) throw_errno("cannot run {}", launch.arguments.front());
  if (!error) {
    child.detach();
    return child.id();
  }
  if (error.value() != ENOEXEC || program == "/bin/sh") {
    throw LaunchError(error.value(), "cannot run " + launch.arguments.front());
  }
  // A script with no #! line, which execvp(3) gives to the shell too.
  std::vector<std::string> script{"sh", program};
  script.insert(script.end(), words.begin() + 1, words.end());
  return spawn("/bin/sh", script, launch);
}

pid_t spawn(const Launch& launch) {
  const auto program = find_program(launch.arguments.at(0), launch.environment);
  if (!program) throw LaunchError(ENOENT, "cannot find " + launch.arguments.front() + " on PATH");
  return spawn_owned([&] { return spawn(program->string(), launch.arguments, launch); });
}

ExitStatus decode(int native) {
  if (WIFEXITED(native)) return {.code = WEXITSTATUS(native)};
  return {.code = 128 + WTERMSIG(native), .signal = WTERMSIG(native)};
}

}  // namespace

std::string ExitStatus::describe() const {
  return signal != 0 ? "was killed by " + signal_name(signal)
                     : fmt::format("exited with status {}", code);
}

Process::Process(const Launch& launch) : pid_(spawn(launch)), stop_signal_(launch.stop_signal) {
  try {
    end_.emplace(pid_);
  } catch (...) {
    kill(pid_, SIGKILL);
    reap_owned(pid_);
    throw;
  }
  if (launch.foreground) mark_group_joined();
}

void Process::send(int signal) const noexcept {
  if (!status_) kill(pid_, signal);
}

std::optional<ExitStatus> Process::poll() noexcept {
  if (!status_ && end_->wait(Seconds(0))) status_ = decode(reap_owned(pid_));
  return status_;
}

ExitStatus Process::wait() {
  wait_for({{fd()}});
  return stop();
}

ExitStatus Process::stop() noexcept {
  if (const auto status = poll()) return *status;
  send(stop_signal_);
  if (!end_->wait(stop_grace)) {
    send(SIGKILL);
    static_cast<void>(end_->wait(Seconds(-1)));
  }
  return status_.emplace(decode(reap_owned(pid_)));
}

Captured capture(Launch launch) {
  const Fd output = memory_file();
  const Fd errors = memory_file();
  if (launch.output < 0) launch.output = output.get();
  if (launch.errors < 0) launch.errors = errors.get();
  const ExitStatus status = Process(launch).wait();
  return {status, read_tail(output.get(), captured_bytes), read_tail(errors.get(), captured_bytes)};
}

void normalise_inheritance() {
  for (int stream = 0; stream <= 2; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR | O_CLOEXEC);
  }
  const mode_t inherited = umask(0);
  umask(inherited & 077);
  original_umask = inherited;
}

}  // namespace mayfly::inline os
