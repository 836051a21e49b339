// Preloaded into a server that starts from a snapshot, to shorten that start. The server is
// launched before its files are there, so that loading its libraries overlaps with restoring them.
// It can also be given a socket that listens already, at which clients wait until mayfly lets the
// server see them. See probe/hold.hpp.

#include <netinet/in.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "probe/libraries/stand_in.hpp"

namespace {

using mayfly::probe::server_symbol;

int listener = -1;
/// It is readable when the listener is, once mayfly has put that into it.
int poller = -1;
/// The socket that the server believes to be listening, which is a copy of the poller.
int its_socket = -1;

int take_descriptor(const char* variable) {
  const int fd = mayfly::probe::descriptor_in(variable);
  unsetenv(variable);
  return fd;
}

void close_in_child() {
  if (listener >= 0) close(listener);
  listener = its_socket = -1;
}

__attribute__((constructor)) void wait_for_files(int /*count*/, char** arguments) {
  // A script may stand in front of the server.
  if (server_symbol<void>("PostmasterMain") == nullptr) return;
  const int channel = take_descriptor("MAYFLY_HOLD_CHANNEL");
  if (channel < 0) return;
  listener = take_descriptor("MAYFLY_HOLD_LISTENER");
  poller = take_descriptor("MAYFLY_HOLD_POLLER");
  if (listener >= 0) pthread_atfork(nullptr, nullptr, close_in_child);
  // Until the server has its own handler, this signal would dump its core.
  std::signal(SIGQUIT, [](int) { _exit(0); });
  char word = 0;
  if (write(channel, &word, 1) != 1 || read(channel, &word, 1) != 1) _exit(0);
  close(channel);
  for (char** argument = arguments; *argument != nullptr; ++argument) {
    if (std::string_view(*argument) == "-H") (*argument)[1] = 'D';
  }
}

bool is_listeners(const sockaddr_in& wanted) {
  sockaddr_in own{};
  socklen_t size = sizeof own;
  return poller >= 0 && wanted.sin_family == AF_INET &&
         getsockname(listener, reinterpret_cast<sockaddr*>(&own), &size) == 0 &&
         own.sin_port == wanted.sin_port;
}

/// Whether the process has done all of PostgreSQL's own ending, and has loaded no extension, which
/// might have something left to write.
bool has_only_memory_to_free() {
  const auto* is_ending = server_symbol<bool>("proc_exit_inprogress");
  auto* size_of_library_list = server_symbol<size_t()>("EstimateLibraryStateSpace");
  return is_ending != nullptr && *is_ending && size_of_library_list != nullptr &&
         size_of_library_list() == 1;
}

}  // namespace

// The destructors of some forty libraries take a millisecond, and a start waits for three such
// ends.
MAYFLY_STAND_IN(void, exit, (int status)) {
  if (!has_only_memory_to_free()) real_exit()(status);
  std::fflush(nullptr);
  _exit(status);
}

MAYFLY_STAND_IN(int, bind, (int socket, const sockaddr_in* address, socklen_t size)) {
  if (!is_listeners(*address)) return real_bind()(socket, address, size);
  its_socket = dup2(poller, socket);
  close(poller);
  poller = -1;
  return its_socket < 0 ? -1 : 0;
}

MAYFLY_STAND_IN(int, listen, (int socket, int backlog)) {
  return socket == its_socket ? 0 : real_listen()(socket, backlog);
}

MAYFLY_STAND_IN(int, accept, (int socket, sockaddr* address, socklen_t* size)) {
  return real_accept()(socket == its_socket ? listener : socket, address, size);
}
