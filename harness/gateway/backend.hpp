#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "gateway/peer.hpp"

namespace mayfly::gateway {

/// The server ended or refused a session with this ErrorResponse.
class BackendEnded : public Error {
 public:
  explicit BackendEnded(const ErrorFields& fields)
      : Error("the server ended the session"), fields_(std::make_shared<ErrorFields>(fields)) {}

  [[nodiscard]] const ErrorFields& fields() const { return *fields_; }

 private:
  std::shared_ptr<const ErrorFields> fields_;
};

using Row = std::vector<Value>;

/// The settings that the server reports unasked, by name.
using Reported = std::map<std::string, std::string>;

/// What the server said to a request of the gateway's own.
struct Answer {
  std::vector<std::vector<Row>> results;  ///< The rows of each statement that completed.
  std::optional<ErrorFields> error;
  Status status = Status::idle;
  std::optional<std::vector<std::uint32_t>> columns;  ///< The types of the last described result.
  std::optional<std::string> probe;  ///< What a preloaded library said, if one did.
};

/// A session with the server, over its Unix socket, which asks for no password.
class Backend {
 public:
  /// Waits until the session is ready. Every wait gives up when the socket `owner` is shut down.
  Backend(const std::string& socket, std::string_view startup_packet, int owner);

  Peer& peer() { return peer_; }

  /// All that the server sent, up to its first ReadyForQuery.
  [[nodiscard]] const std::string& greeting() const { return greeting_; }
  [[nodiscard]] const std::string& cancel_key() const { return cancel_key_; }
  [[nodiscard]] pid_t pid() const { return static_cast<pid_t>(Reader(cancel_key_).int32()); }

  /// Reads up to a message of one of the types in `last`. The backend must have answered all
  /// requests of the client.
  Answer answer(std::string_view last = "Z");

  Answer query(std::string_view sql);

  /// Sends a question of probe/libraries/questions.hpp. Several backends can then work at once.
  void ask(std::string_view question);
  /// What a preloaded library says to the `question` that was just asked, if one does.
  std::optional<std::string> answer_to(std::string_view question);

  /// What arrived during answer() and is meant for the client.
  std::string take_notifications() { return std::exchange(notifications_, {}); }
  Reported take_reported() { return std::exchange(reported_, {}); }

 private:
  std::string_view next_message();

  Peer peer_;
  int owner_;
  std::string greeting_;
  std::string cancel_key_;
  std::string notifications_;
  Reported reported_;
};

/// Marks a statement as the gateway's own, which `mayfly profile` does not count as the tests'.
std::string marked(std::string_view sql);

/// Asks the server to cancel the statement of the session with this key, and waits until it has.
void send_cancel(const std::string& socket, std::string_view key);

}  // namespace mayfly::gateway
