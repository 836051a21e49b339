#pragma once

#include <optional>
#include <string>
#include <vector>

#include "os/process/process.hpp"
#include "postgres/installation.hpp"

namespace mayfly::postgres {

/// The role that initdb makes.
inline const std::string superuser_name = "postgres";

/// A data directory with all that is needed to run programs on it.
struct Cluster {
  Installation installation;
  fs::path folder;  ///< A private folder for the data directory, the socket and the log.
  std::optional<Account> account;  ///< Who runs the server, if not the caller.

  /// Creates the empty data and socket directories in `folder`.
  static Cluster prepare(Installation installation, fs::path folder);

  [[nodiscard]] fs::path data() const { return folder / "data"; }
  [[nodiscard]] fs::path sockets() const { return folder / "socket"; }

  /// Holds the locale where the host lacks it, so that it travels with the snapshot.
  [[nodiscard]] fs::path locales() const { return data() / "mayfly.locales"; }

  /// One of the installation's programs, as the server's user, with none of the host's settings.
  [[nodiscard]] Launch launch(const std::string& program,
                              const std::vector<std::string>& arguments) const;
};

/// Removes the System V segment that a killed server left in the name of `data`, if there is one.
void remove_orphaned_memory(const fs::path& data) noexcept;

}  // namespace mayfly::postgres
