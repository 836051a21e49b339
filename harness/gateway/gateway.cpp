#include "gateway/gateway.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "base/strings.hpp"
#include "gateway/session.hpp"
#include "os/listener.hpp"

namespace mayfly::gateway {
namespace {

constexpr int usual_port = 5432;

std::string socket_in(const std::string& folder, int port) {
  return fmt::format("{}/.s.PGSQL.{}", folder, port);
}

/// A connection takes three descriptors, so 300 of them nearly fill the usual soft limit. It is
/// raised only when there are many, and so after the user's command has inherited it.
void make_room_for(size_t connections) {
  constexpr size_t many = 32;
  rlimit limit{};
  if (connections != many || getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

/// Reads a connection's first packets, and declines encryption.
Startup await_startup(Peer& client) {
  constexpr size_t length_size = 4;
  constexpr size_t longest_packet = 10'004;
  // A client may ask for GSSAPI and then for TLS.
  for (int tries = 0; tries < 3; ++tries) {
    client.await_input(length_size, login_timeout);
    const size_t size = Reader(client.input()).int32();
    if (size < 2 * length_size || size > longest_packet) break;
    client.await_input(size, login_timeout);
    Startup startup = read_startup(client.take(size).substr(length_size));
    if (startup.kind != Startup::Kind::encryption) return startup;
    client.send("N");
  }
  throw Disconnected();
}

}  // namespace

Entrance::Entrance(const postgres::Network& wanted) : port(wanted.port) {
  server_network.socket_only = true;
  if (wanted.socket_only) {
    if (port == 0) port = usual_port;
    server_network.port = port == usual_port ? usual_port + 1 : usual_port;
    return;
  }
  const Fd reservation = port == 0 ? reserve_port() : Fd();
  if (reservation) port = port_of(reservation);
  listeners = listen_on(split(wanted.listen, ','), port);
  // SQL that connects to current_setting('port') then finds a server, over TCP or the socket.
  server_network.port = port;
}

Gateway::Gateway(Entrance entrance, const postgres::Server& server, pool::Databases& databases,
                 bool remote_superuser)
    : listeners_(std::move(entrance.listeners)),
      authenticator_(server, remote_superuser),
      directory_(databases, socket_in(server.address().host, server.address().port)),
      stop_(eventfd(0, EFD_CLOEXEC)) {
  if (!stop_) throw_errno("cannot start the gateway");
  if (listeners_.empty()) {
    listeners_.push_back(listen_at(socket_in(server.address().host, entrance.port)));
  }
  databases.set_frontend(directory_);
}

void Gateway::open() {
  acceptor_ = std::jthread([this] { accept_clients(); });
}

Gateway::~Gateway() {
  eventfd_write(stop_.get(), 1);
  if (acceptor_.joinable()) acceptor_.join();
  {
    const std::lock_guard lock(mutex_);
    for (const Connection& connection : connections_) shutdown(connection.socket, SHUT_RDWR);
  }
  connections_.clear();
}

void Gateway::accept_clients() {
  std::vector<pollfd> polled{{stop_.get(), POLLIN, 0}};
  for (const Fd& listener : listeners_) polled.push_back({listener.get(), POLLIN, 0});
  while (poll(polled.data(), polled.size(), -1) < 0 || polled.front().revents == 0) {
    for (const pollfd& listener : std::span(polled).subspan(1)) {
      if (listener.revents == 0) continue;
      if (Fd socket{accept4(listener.fd, nullptr, nullptr, SOCK_CLOEXEC)}) {
        start_thread(std::move(socket));
      } else if (errno == EMFILE || errno == ENFILE) {
        // The client waits in the backlog until another has left.
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
      }
    }
  }
}

void Gateway::start_thread(Fd socket) {
  const int on = 1;
  setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  setsockopt(socket.get(), SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
  const std::lock_guard lock(mutex_);
  connections_.remove_if([](const Connection& connection) { return connection.socket < 0; });
  make_room_for(connections_.size());
  Connection& connection = connections_.emplace_back(Connection{socket.get(), {}});
  try {
    connection.thread =
        std::jthread([this, &connection, client = Peer(std::move(socket))]() mutable {
          serve(client);
          const std::lock_guard ending(mutex_);
          connection.socket = -1;
        });
  } catch (const std::system_error&) {
    connections_.pop_back();  // With no thread to spare, the client sees its connection closed.
  }
}

void Gateway::serve(Peer& client) {
  bool has_logged_in = false;
  try {
    Startup startup = await_startup(client);
    if (startup.kind == Startup::Kind::cancel) return directory_.cancel(startup.cancel_key);
    authenticator_.check(client, startup.user);
    has_logged_in = true;
    ++session_count_;
    Session(directory_, std::move(startup), client).run();
  } catch (const Disconnected&) {  // NOLINT(bugprone-empty-catch): there is no one to tell.
  } catch (const BackendEnded& ended) {
    client.send(error_message(ended.fields()));
  } catch (const ClientError& error) {
    client.send(fatal_message(error));
  } catch (const std::exception& error) {
    client.send(fatal_message(ClientError("08006", "mayfly's gateway: {}", error.what())));
  }
  if (has_logged_in) --session_count_;
  client.await_flush(login_timeout);
}

}  // namespace mayfly::gateway
