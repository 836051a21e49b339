#pragma once

#include <list>

#include "gateway/authentication.hpp"
#include "gateway/directory.hpp"

namespace mayfly::gateway {

/// The sockets that clients connect to. They are opened before the server starts, so that a port
/// which is taken shows at once.
struct Entrance {
  explicit Entrance(const postgres::Network& wanted);

  std::vector<Fd> listeners;  ///< None for a Unix socket, which is made later, beside the server's.
  int port = 0;
  postgres::Network server_network;  ///< Where the server is to listen: on a socket alone.
};

/// Stands between the clients and the server, with a thread for each connection, so that a database
/// can be replaced under them.
class Gateway {
 public:
  /// `server` and `databases` must outlive it.
  Gateway(Entrance entrance, const postgres::Server& server, pool::Databases& databases,
          bool remote_superuser);
  /// Ends every connection. It waits for the pool's calls, so stop the pool and the server first.
  ~Gateway();
  Gateway(const Gateway&) = delete;
  Gateway& operator=(const Gateway&) = delete;

  /// Until then, clients wait.
  void open();

  /// The connections that have logged in. The server does not know of those with no backend.
  [[nodiscard]] size_t session_count() const { return session_count_; }

 private:
  struct Connection {
    int socket;  ///< -1 once its thread is done with it.
    std::jthread thread;
  };

  void accept_clients();
  void start_thread(Fd socket);
  void serve(Peer& client);

  std::vector<Fd> listeners_;
  Authenticator authenticator_;
  Directory directory_;
  std::atomic<size_t> session_count_ = 0;
  Fd stop_;
  std::mutex mutex_;
  std::list<Connection> connections_;
  std::jthread acceptor_;
};

}  // namespace mayfly::gateway
