#include "pool/sessions.hpp"

#include "postgres/access.hpp"

namespace mayfly::pool {

postgres::Rows Sessions::query(const std::string& sql) {
  for (bool is_retry = false;; is_retry = true) {
    postgres::Connection session = take();
    try {
      postgres::Rows rows = session.query(sql);
      give_back(std::move(session));
      return rows;
    } catch (const Error&) {
      // The session is dropped after any failure, as it may be in an aborted transaction.
      if (is_retry || session.is_open()) throw;  // NOLINT(bugprone-use-after-move)
    }
    // Whoever ended that one has probably ended the others too.
    const std::lock_guard lock(mutex_);
    idle_.clear();
  }
}

postgres::Connection Sessions::take() {
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    postgres::Connection session = std::move(idle_.back());
    idle_.pop_back();
    return session;
  }
  postgres::Connection session = postgres::connect_as_admin(server_, database_);
  session.query(setup_);
  return session;
}

void Sessions::give_back(postgres::Connection session) {
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(session));
}

}  // namespace mayfly::pool
