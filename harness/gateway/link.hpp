#pragma once

#include <exception>

#include "gateway/directory.hpp"
#include "gateway/progress.hpp"
#include "gateway/session_state.hpp"
#include "gateway/statement.hpp"

namespace mayfly::gateway {

/// A prepared statement that the gateway must know of.
struct KnownStatement : PreparedStatement {
  std::optional<Call> call;  ///< The gateway runs it, and no backend ever has it.
  bool is_on_backend = false;
};

/// What a reset took from a session, until the client has been told.
struct Losses {
  bool transaction = false;
  std::vector<std::string> others;

  [[nodiscard]] bool any() const { return transaction || !others.empty(); }
};

/// A client's session on the server's side: one backend after another, or at times none, and all
/// that is carried from each to the next.
class Link : public Member {
 public:
  /// Connects, and greets the client.
  Link(Directory& directory, Startup startup, Peer& client);
  ~Link() override;
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

  [[nodiscard]] const Startup& startup() const { return startup_; }
  [[nodiscard]] Directory& directory() const { return directory_; }

  /// Null while there is no backend.
  [[nodiscard]] Peer* server() const { return backend_ ? &backend_->peer() : nullptr; }
  /// Gets a backend if there is none, which waits for a reset that is under way.
  Backend& backend();

  /// Becomes readable when is_wanted_out() or is_dismissed() may have changed.
  [[nodiscard]] int wake_fd() const { return wake_.get(); }
  [[nodiscard]] bool is_wanted_out() const { return backend_ && seat_.is_gate_closed(); }
  /// Tells one reset or save of the database from the next.
  [[nodiscard]] size_t reset_count() const { return seat_.closings(); }
  [[nodiscard]] bool is_dismissed() const { return is_dismissed_; }

  /// Whether carrying the session failed, which ends it.
  [[nodiscard]] bool has_failed() const { return failure_ != nullptr; }

  /// Asks the backend about the open transaction. Nothing if that has failed.
  std::optional<TransactionFacts> transaction();

  /// Leaves the backend, which must be at rest, to the reset that is waiting.
  void detach(bool keeps_transaction);

  /// Runs `work`, which may reset this database, and leaves the backend to it meanwhile.
  void lend(bool keeps_transaction, const std::function<void()>& work);

  void cancel() { directory_.cancel(client_key_); }

  /// Gives the backend a statement that an earlier one had. With `as_stub`, only its name matters.
  std::optional<ErrorFields> prepare_again(const std::string& name, bool as_stub);

  /// Sends a Sync, and waits for the answer. With `as_failure`, the transaction is aborted first.
  std::optional<ErrorFields> sync(bool as_failure);

  void note_text(std::string_view sql);
  /// A SET or RESET has run.
  void note_setting_command() { known_settings_.reset(); }
  void note_reported(std::string_view name, std::string_view value);

  Progress progress;
  Losses losses;
  /// The calls, the unnamed statement, and the statements that the present backend lacks.
  std::map<std::string, KnownStatement, std::less<>> statements;

 private:
  void wake(bool for_good) override;
  void disconnect() override;
  void end_transaction() noexcept override;
  void begin_forgetting() noexcept override;
  pid_t finish_forgetting() noexcept override;
  void resume() noexcept override;
  void pack() noexcept override;
  void release() noexcept override;
  void unpack() noexcept override;

  void connect_again();
  void restore(const SessionState& state);
  SessionState take_transaction();
  SessionState current_state(bool is_in_transaction);
  void unpark();
  void forget_unnamed();

  /// A failure in another thread is kept for the session's own.
  void keep_failure(const std::function<void()>& step) noexcept;

  Directory& directory_;
  Startup startup_;
  Peer& client_;
  Fd wake_;
  std::atomic<bool> is_dismissed_ = false;
  std::shared_ptr<Gate> gate_;
  Gate::Seat seat_;
  std::unique_ptr<Backend> backend_;
  std::string client_key_;
  Reported reported_;  ///< As the client knows them.
  std::optional<KnownSettings> known_settings_;
  std::map<std::string, bool> was_set_locally_;  ///< By the last statement that named each setting.
  std::optional<SessionState> state_;            ///< From pack() until the next backend has it.
  std::optional<SessionState> ended_;  ///< What went with the transaction that a reset has ended.
  bool has_carried_locals_ = false;    ///< The last transaction that was begun again had settings.
  std::uint64_t forgot_at_ = 0;        ///< Peer::sent() when the backend last forgot the database.
  bool keeps_transaction_ = false;
  std::exception_ptr failure_;
};

}  // namespace mayfly::gateway
