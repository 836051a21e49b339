#pragma once

#include "postgres/connection.hpp"
#include "sandbox/options.hpp"

namespace mayfly {

/// `keywords` with one more setting for the session.
ConnectionKeywords with_setting(ConnectionKeywords keywords, const std::string& name,
                                const std::string& value);

/// Owns a schema with a random name on someone else's server. It is dropped even after an
/// interruption; where that fails, `notify` gets the statement to run.
class ScratchSchema {
 public:
  ScratchSchema(const ConnectionKeywords& server, const Notify& notify);

  /// For sessions whose search path is this schema alone, so that no unqualified name can reach
  /// the user's tables. The constructor has checked that this holds.
  [[nodiscard]] const ConnectionKeywords& keywords() const { return keywords_; }

 private:
  /// A member, so that it also acts when the constructor throws.
  struct Remover {
    ConnectionKeywords server;
    Notify notify;
    std::string name;  ///< Empty while there is nothing to remove.
    ~Remover();
  };

  Remover remover_;
  ConnectionKeywords keywords_;
};

}  // namespace mayfly
