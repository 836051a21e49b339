#pragma once

#include "postgres/connection.hpp"
#include "sandbox/options.hpp"

namespace mayfly::bench {

/// `keywords` with more settings for the session.
postgres::ConnectionKeywords with_settings(postgres::ConnectionKeywords keywords,
                                           const postgres::Settings& settings);

/// Owns a schema with a random name on someone else's server. It is dropped even after an
/// interruption; where that fails, `notify` gets the statement to run.
///
/// On Postgres-XL and its kin it is a database. Their data nodes never learn the search path that a
/// session started with, and would take the user's tables for those in a schema.
class ScratchSpace {
 public:
  ScratchSpace(const postgres::ConnectionKeywords& server, const Notify& notify);

  /// For sessions in which no unqualified name can reach the user's tables.
  [[nodiscard]] const postgres::ConnectionKeywords& keywords() const { return keywords_; }

  /// Gives `settings` to the sessions that start from now on.
  void apply(const postgres::Settings& settings);

 private:
  /// A member, so that it also acts when the constructor throws.
  struct Remover {
    postgres::ConnectionKeywords server;
    Notify notify;
    bool is_database = false;
    std::string name;  ///< Empty while there is nothing to remove.
    ~Remover();
  };

  Remover remover_;
  postgres::ConnectionKeywords keywords_;
};

}  // namespace mayfly::bench
