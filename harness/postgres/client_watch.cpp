#include "postgres/client_watch.hpp"

#include "base/error.hpp"
#include "base/strings.hpp"
#include "os/files.hpp"
#include "os/process_status.hpp"

namespace mayfly::postgres {
namespace {

std::uint64_t faults_of_ended_children(pid_t postmaster) {
  return process_status(postmaster).value_or(ProcessStatus()).faults_of_reaped_children;
}

/// A client's backend has the client's address in its title, as "127.0.0.1(40112)" or "[local]".
/// One that is ending has no title any more.
bool has_client_backend(pid_t postmaster) {
  const std::string children = read_file(fmt::format("/proc/{0}/task/{0}/children", postmaster));
  for (const auto& child : split(trim(children), ' ')) {
    const std::string title = read_file(fmt::format("/proc/{}/cmdline", child));
    if (title.empty() || (title.starts_with("postgres: ") && title.find_first_of("([") != npos))
      return true;
  }
  return false;
}

}  // namespace

ClientWatch::ClientWatch(pid_t postmaster)
    : postmaster_(postmaster), faults_before_(faults_of_ended_children(postmaster)) {}

bool ClientWatch::saw_no_client() const {
  // The start-up process has ended before the server is ready, so 0 means that nothing is counted.
  // The count is read again last, for a backend that ends while the living ones are looked at.
  const auto none_ended = [&] { return faults_of_ended_children(postmaster_) == faults_before_; };
  try {
    return faults_before_ != 0 && none_ended() && !has_client_backend(postmaster_) && none_ended();
  } catch (const SystemError&) {
    return false;
  }
}

}  // namespace mayfly::postgres
