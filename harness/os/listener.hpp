#pragma once

#include "os/files.hpp"

namespace mayfly::inline os {

/// A socket that listens on a free port of 127.0.0.1.
Fd listen_on_loopback();

/// A Unix socket that listens at `path`, which must be short and must not exist.
Fd listen_at(const fs::path& path);

/// Sockets that listen on every address of the `hosts`, where "*" is all of this machine's. As for
/// PostgreSQL, it is enough that one of them can be had.
std::vector<Fd> listen_on(const std::vector<std::string>& hosts, int port);

/// A connection to the Unix socket at `path`.
Fd connect_to(const std::string& path);

enum class PeerPlace { unix_socket, loopback, elsewhere };

/// Where the other end of a connection is. Elsewhere, if that cannot be told.
PeerPlace place_of_peer(int socket);

int port_of(const Fd& socket);

/// A free TCP port. While the socket is open the kernel gives the port to no one who asks for
/// "any", yet a server that sets SO_REUSEADDR, as PostgreSQL does, can listen on it.
Fd reserve_port();

}  // namespace mayfly::inline os
