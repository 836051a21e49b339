#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/stopwatch.hpp"
#include "gateway/wire.hpp"
#include "os/fd.hpp"

namespace mayfly::gateway {

/// The other end has gone, or is to be given up, and there is nothing to tell the client.
class Disconnected : public Error {
 public:
  Disconnected() : Error("the connection was closed") {}
};

/// A socket to a client or to the server, with what has been read from it and not yet used, and
/// what is still to be written to it. Only the await functions block.
class Peer {
 public:
  explicit Peer(Fd socket) : socket_(std::move(socket)) {}

  [[nodiscard]] int fd() const { return socket_.get(); }

  /// Adds what has arrived to input(), which ends the life of views into it.
  void receive();
  [[nodiscard]] std::string_view input() const { return {input_.data() + start_, end_ - start_}; }
  /// Removes the first bytes of input(), and returns them.
  std::string_view take(size_t count);
  /// Whether the other end has sent all that it ever will.
  [[nodiscard]] bool has_ended() const { return has_ended_; }

  void send(std::string_view bytes) {
    output_ += bytes;
    sent_ += bytes.size();
  }
  /// How many bytes send() has been given in all.
  [[nodiscard]] std::uint64_t sent() const { return sent_; }
  /// Writes what the socket takes. Output for an end that has gone is dropped.
  void flush();
  [[nodiscard]] size_t unsent() const { return output_.size(); }
  [[nodiscard]] bool is_broken() const { return is_broken_; }

  /// Flushes until input() has `count` bytes. Throws Disconnected if they never come, if `limit`
  /// passes in silence, or if the socket `owner` is shut down meanwhile.
  void await_input(size_t count, std::optional<Seconds> limit, int owner = -1);

  /// Flushes until all is written, or the other end takes nothing for `limit`.
  void await_flush(Seconds limit);

 private:
  Fd socket_;
  std::string input_;
  size_t start_ = 0;
  size_t end_ = 0;
  std::string output_;
  std::uint64_t sent_ = 0;
  bool has_ended_ = false;
  bool is_broken_ = false;
};

/// A timeout for poll().
int poll_milliseconds(std::optional<Seconds> limit);

}  // namespace mayfly::gateway
