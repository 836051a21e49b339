#pragma once

#include <deque>

#include "gateway/wire.hpp"

namespace mayfly::gateway {

/// Follows the messages between a client and its backend, to know when the backend has answered
/// all that it was asked. Only then can the gateway speak to either, or change the backend.
class Progress {
 public:
  /// How much the open transaction has done, as far as its command tags tell.
  enum class Work { nothing, selects, more };

  void note_request(char type);

  /// `body` is needed only for CommandComplete and ReadyForQuery.
  void note_reply(char type, std::string_view body);

  /// The gateway has ended an exchange of its own with the backend, which is now in `status`.
  void note_rest(Status status);

  /// The open transaction is to begin anew, in another backend.
  void note_carried_transaction();
  [[nodiscard]] bool is_transaction_carried() const { return is_transaction_carried_; }

  [[nodiscard]] bool is_answered() const { return unanswered_.empty(); }

  /// False while a reply has been passed on only in part.
  [[nodiscard]] bool is_between_replies() const { return is_between_replies_; }
  void set_between_replies(bool is_between) { is_between_replies_ = is_between; }

  /// After an error in the extended protocol, the backend ignores all messages up to a Sync.
  [[nodiscard]] bool is_skipping() const { return is_skipping_; }

  /// The backend reads the data of a COPY.
  [[nodiscard]] bool is_copying() const { return is_copying_; }

  /// A portal has been bound or run since the last Sync, so an implicit transaction is open.
  [[nodiscard]] bool needs_sync() const { return needs_sync_; }

  /// Nothing is under way, though a transaction block may be open.
  [[nodiscard]] bool is_at_rest() const { return is_answered() && !needs_sync_ && !is_skipping_; }

  /// Whether the last request was one that makes the backend send all its answers.
  [[nodiscard]] bool is_flushed() const { return is_flushed_; }

  [[nodiscard]] Status status() const { return status_; }
  [[nodiscard]] Work work() const { return work_; }

 private:
  void note_answer_to(std::string_view types);
  void note_error();
  void note_ready(Status status);
  void note_copy();

  std::deque<char> unanswered_;
  bool is_between_replies_ = true;
  bool is_skipping_ = false;
  bool is_copying_ = false;
  bool needs_sync_ = false;
  bool is_flushed_ = true;
  bool is_transaction_carried_ = false;
  Status status_ = Status::idle;
  Work work_ = Work::nothing;
};

/// Whether the server answers this request with ReadyForQuery.
constexpr bool ends_with_ready(char type) {
  return type == request::sync || type == request::query || type == request::function_call;
}

}  // namespace mayfly::gateway
