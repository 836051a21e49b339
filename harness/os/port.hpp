#pragma once

#include "os/fd.hpp"

namespace mayfly {

/// A free TCP port. While this lives the kernel gives the port to no one who asks for "any", yet
/// a server that sets SO_REUSEADDR, as PostgreSQL does, can listen on it.
class PortReservation {
 public:
  PortReservation();
  [[nodiscard]] int port() const { return port_; }

 private:
  Fd socket_;
  int port_ = 0;
};

}  // namespace mayfly
