#pragma once

#include "probe/preload.hpp"

namespace mayfly::probe {

/// Holds a server before its main function, and then holds its clients until it is ready for them.
class Hold {
 public:
  /// The server must be given this in place of -D. The library turns it into that, so a server that
  /// has not loaded the library ends before it looks at a file.
  static constexpr const char* data_option = "-H";

  /// With a `listener`, the server takes that in place of a TCP socket of its own on the same port.
  explicit Hold(Fd listener);

  /// What the server must be launched with.
  [[nodiscard]] Preload preload() const;

  /// Waits until the server has loaded its libraries. False if `ended` becomes readable first.
  [[nodiscard]] bool has_caught(int ended) const;

  void let_start() const;

  /// Lets the server see the listener's clients.
  void admit_clients() const;

 private:
  Fd listener_;
  Fd poller_;
  Fd channel_;
  Fd servers_channel_;
};

}  // namespace mayfly::probe
