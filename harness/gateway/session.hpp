#pragma once

#include "gateway/requests.hpp"

namespace mayfly::gateway {

/// Moves the bytes between a client that has logged in and its backend, in constant memory, and
/// finds the moment at which a reset can take the backend away.
class Session {
 public:
  Session(Directory& directory, Startup startup, Peer& client)
      : client_(client), link_(directory, std::move(startup), client), requests_(link_, client) {}

  /// Returns when either side has gone. Throws what the client should be told.
  void run();

 private:
  /// A reset that waits for this session.
  struct WaitingReset {
    size_t number;
    Stopwatch waited;
    bool has_had_turn;
    bool has_cancelled;
  };

  void relay();
  bool relay_reply();
  void relay_whole_reply(char type, std::string_view message);
  [[nodiscard]] ErrorFields with_explanation(ErrorFields error) const;
  [[nodiscard]] std::optional<Header> next_request() const;
  bool relay_request();
  [[nodiscard]] bool is_reset_waiting() const;
  [[nodiscard]] bool must_hold_requests() const;
  [[nodiscard]] bool is_over() const;
  bool try_to_yield();
  void wait();

  Peer& client_;
  Link link_;
  Requests requests_;
  size_t request_left_ = 0;  ///< The bytes of the present message that have yet to be passed on.
  size_t reply_left_ = 0;
  bool drops_request_ = false;
  bool has_said_goodbye_ = false;
  std::optional<WaitingReset> reset_;
  Stopwatch silence_;
  bool is_transaction_judged_ = false;  ///< Since the last request.
};

}  // namespace mayfly::gateway
