#include "os/process_status.hpp"

#include <csignal>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "os/files.hpp"
#include "os/poll_until.hpp"

namespace mayfly::inline os {

std::optional<ProcessStatus> process_status(pid_t pid) {
  const std::string line = try_read_file(fmt::format("/proc/{}/stat", pid)).value_or("");
  // The second field is the program's name in parentheses, and may hold any character.
  const auto fields = split(trim(std::string_view(line).substr(line.rfind(')') + 1)), ' ');
  if (fields.size() < 9) return std::nullopt;
  return ProcessStatus{fields[0] == "Z", parse_number<pid_t>(fields[1]).value_or(0),
                       parse_number<std::uint64_t>(fields[8]).value_or(0)};
}

bool wait_for_end(pid_t pid, Seconds timeout) {
  return poll_until(timeout, [pid] {
    return (kill(pid, 0) != 0 && errno == ESRCH) ||
           process_status(pid).value_or(ProcessStatus()).is_zombie;
  });
}

}  // namespace mayfly::inline os
