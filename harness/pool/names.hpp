#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "snapshot/manifest.hpp"

namespace mayfly::pool {

/// A name that is never given twice, so a client that reconnects late cannot reach another test's
/// database.
std::string new_database_name();

/// For a failed test's database. It needs no quotes in SQL or in a shell.
std::string kept_database_name(size_t number, const std::string& label);

bool is_seeded(const snapshot::Seeded& seeded, const std::string& name);

/// The seeded database that `name` is a named copy of; empty if it is not such a name.
std::string seeded_of_named(const snapshot::Seeded& seeded, const std::string& name);

/// Throws BadName for a name that is too long.
void check_length(const std::string& name);

/// Lets one call at a time work on a name.
class NameLocks {
 public:
  struct Unlock {
    std::string name;
    void operator()(NameLocks* locks) const;
  };
  using Lock = std::unique_ptr<NameLocks, Unlock>;

  [[nodiscard]] Lock lock(const std::string& name);

  /// Null if another call has it.
  [[nodiscard]] Lock try_lock(const std::string& name);

  bool is_locked(const std::string& name);

 private:
  std::mutex mutex_;
  std::condition_variable unlocked_;
  std::set<std::string> locked_;
};

}  // namespace mayfly::pool
