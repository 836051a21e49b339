#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/timings.hpp"

// What both an experiment and a profile record. Times are in seconds unless a name says otherwise.

namespace mayfly::results {

struct Machine {
  std::string processor;
  std::uint64_t processors = 0;
  std::uint64_t memory_bytes = 0;
  std::string system;
};

/// When and with what something was measured.
struct Origin {
  std::string mayfly;   ///< Its version.
  std::string started;  ///< ISO 8601, UTC.
  std::string postgresql;
  Machine machine;
};

/// A start-up by the names of its phases.
using StartupParts = std::map<std::string, double>;

inline double seconds_in(const StartupParts& parts, Phase phase) {
  const auto found = parts.find(phase_names.at(std::to_underlying(phase)));
  return found == parts.end() ? 0 : found->second;
}

/// The time in file calls on the server's storage during a run.
struct StorageTime {
  double seconds = 0;  ///< Summed over the processes, like the next two.
  double sync_seconds = 0;
  double wal_write_seconds = 0;
  /// How long at least one process was in such a call. No storage can save more than this.
  double busy_seconds = 0;
};

/// Ids that a sequence skipped.
struct Gaps {
  std::uint64_t in_run = 0;
  std::uint64_t per_session = 0;  ///< By a session that takes one id and ends.
};

/// One run of a workload, on a server of its own.
struct Trial {
  double startup = 0;
  double run = 0;
  double teardown = 0;
  StartupParts startup_parts;
  std::string cache;  ///< "hit", "miss" or "off"; empty on an existing server.
  double tps = 0;     ///< 0 for a command, like the next two.
  std::uint64_t transactions = 0;
  std::uint64_t rows = 0;
  std::optional<Gaps> gaps;
  std::optional<StorageTime> storage;  ///< Nothing where the file calls could not be seen.

  [[nodiscard]] double total() const { return startup + run + teardown; }

  /// mayfly's own part of the total.
  [[nodiscard]] double overhead() const { return startup + teardown; }

  [[nodiscard]] bool is_from_snapshot() const { return cache == "hit"; }
};

struct StatementTime {
  std::string text;
  double milliseconds = 0;  ///< The mean.
  std::uint64_t calls = 0;  ///< 0 where pgbench is the source.

  [[nodiscard]] double seconds() const { return milliseconds * static_cast<double>(calls) / 1000; }
};

/// What the tests ask of the database.
enum class Work { query, commit, truncate, ddl, create_database, connect };

/// Their names in JSON, in the order of Work.
inline constexpr std::array work_names{"query", "commit",          "truncate",
                                       "ddl",   "create_database", "connect"};

struct WorkTime {
  double seconds = 0;
  std::uint64_t count = 0;
};

/// The time that the server worked for the tests during a run, summed over their sessions.
struct DatabaseTime {
  std::array<WorkTime, work_names.size()> kinds;
  WorkTime encrypted;       ///< Sessions under TLS, whose work is of no known kind.
  double busy_seconds = 0;  ///< How long at least one session was working.
  /// Between DDL statements that follow each other closely: a migration tool's own time.
  double ddl_pause_seconds = 0;
  double own_seconds = 0;  ///< For mayfly's pool and gateway; part of no other figure.
  std::vector<StatementTime> statements;  ///< By total time, the longest first.
  bool dropped_statements = false;        ///< Whether there were too many to count them all.

  [[nodiscard]] const WorkTime& of(Work work) const { return kinds.at(static_cast<size_t>(work)); }

  [[nodiscard]] double seconds() const {
    double sum = encrypted.seconds;
    for (const auto& kind : kinds) sum += kind.seconds;
    return sum;
  }

  [[nodiscard]] std::uint64_t connections() const {
    return of(Work::connect).count + encrypted.count;
  }

  /// False if every session was encrypted.
  [[nodiscard]] bool knows_kinds() const {
    return encrypted.count == 0 || of(Work::connect).count > 0;
  }
};

}  // namespace mayfly::results
