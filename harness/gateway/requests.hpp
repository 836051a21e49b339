#pragma once

#include <deque>

#include "gateway/calls.hpp"

namespace mayfly::gateway {

/// Decides what becomes of each message from a client. Nearly all go to the backend as they are.
class Requests {
 public:
  enum class Fate {
    forward,
    drop,  ///< The gateway has dealt with it.
    wait   ///< Offer it again once the backend has said more.
  };

  Requests(Link& link, Peer& client) : link_(link), client_(client) {}

  /// Of a large message, `body` is only the beginning.
  Fate decide(char type, std::string_view body, bool is_whole);

  /// A query with a call among other statements runs in parts, with one ReadyForQuery at the end.
  [[nodiscard]] bool has_parts() const { return !parts_.empty(); }
  /// False if the part before it has yet to end.
  bool run_next_part();
  void abandon_parts() { parts_.clear(); }

  void note_command_tag(std::string_view tag);

 private:
  /// Nothing means that the message is no concern of that step.
  using Decision = std::optional<Fate>;

  Fate on_query(std::string_view sql, bool is_whole);
  Fate on_parse(std::string_view body, bool is_whole);
  Fate on_bind(std::string_view body, bool is_whole);
  Fate on_describe(std::string_view body);
  Fate on_execute(std::string_view body);
  Fate on_close(std::string_view body);

  Decision on_text(std::string_view sql);
  Decision report_losses(std::string_view sql);
  Decision prepare_again(const std::string& name, bool as_stub);
  Decision await_turn();
  Fate answer(std::string_view messages);
  Fate run(const Call& call, std::string_view description);
  Fate refuse(const ErrorFields& error);
  void send_ready();

  Link& link_;
  Peer& client_;
  char type_ = 0;               ///< Of the message that is being decided.
  bool is_discarding_ = false;  ///< After an error of the gateway's own, up to the next Sync.
  std::map<std::string, BoundCall, std::less<>> portals_;
  std::deque<std::string> parts_;
  std::string database_to_drop_;
};

}  // namespace mayfly::gateway
