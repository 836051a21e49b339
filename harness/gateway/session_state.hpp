#pragma once

#include "gateway/backend.hpp"

// Reads from one backend what a session has set up, and sets it up in another. The state is read
// and not inferred from the statements, so it does not matter whether a function or trigger made
// it.

namespace mayfly::gateway {

using NamedValues = std::vector<std::pair<std::string, std::string>>;

struct AdvisoryLock {
  std::string key;  ///< The arguments of the locking function, as SQL.
  bool is_shared = false;

  bool operator==(const AdvisoryLock&) const = default;
};

struct PreparedStatement {
  Parse parse;
  /// The types of its result's columns, which drivers remember. Nothing if they are not known.
  std::optional<std::vector<std::uint32_t>> columns;
};

struct SessionState {
  NamedValues settings;  ///< In the order in which to set them. The roles come last.
  std::vector<std::string> channels;
  std::vector<AdvisoryLock> locks;  ///< A lock is here once for each time that it was taken.
  std::vector<PreparedStatement> statements;
  std::vector<std::string> uncarried;  ///< Such as "the temporary table t".

  std::string begin;  ///< If not empty, the statement that opens its transaction again.
  NamedValues local_settings;

  /// Others must find these in place as soon as they run.
  [[nodiscard]] bool is_urgent() const { return !channels.empty() || !locks.empty(); }
};

struct TransactionFacts {
  std::string begin;
  bool has_written = false;
  bool holds_more = false;  ///< A snapshot, a cursor, or a lock beyond those of a plain SELECT.
};

/// Nothing if the question failed, which has aborted the transaction. One that `is_bare` has run
/// no statement, and is asked less.
std::optional<TransactionFacts> read_transaction(Backend& backend, bool is_bare);

/// Asking which settings are the session's own costs more than all its other state. So the answer
/// is used again for as long as SHOW ALL gives the same values.
struct KnownSettings {
  std::string values;
  std::vector<Row> of_session;
};

/// `known` may be null. Nothing if the question failed.
std::optional<SessionState> read_state(Backend& backend, bool is_in_transaction,
                                       KnownSettings* known);

/// Releases the locks, which is the only way to learn how often each was taken.
void release_locks(Backend& backend, SessionState& state);

/// Sets up all but the prepared statements. Returns what could not be, and why.
std::vector<std::string> restore_state(Backend& backend, const SessionState& state);

}  // namespace mayfly::gateway
