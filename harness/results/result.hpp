#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

// What an experiment measured. It holds no conclusion: every report derives its own from the
// trials.

namespace mayfly::results {

/// Ids that a sequence skipped.
struct Gaps {
  std::uint64_t in_run = 0;
  std::uint64_t per_session = 0;  ///< By a session that takes one id and ends.
};

/// One run of the workload, on a server of its own.
struct Trial {
  double startup = 0;  ///< In seconds, like the next two.
  double run = 0;
  double teardown = 0;
  std::map<std::string, double> startup_parts;
  std::string cache;  ///< "hit", "miss" or "off"; empty on an existing server.
  double tps = 0;     ///< 0 for a command, like the next two.
  std::uint64_t transactions = 0;
  std::uint64_t rows = 0;
  std::optional<Gaps> gaps;

  [[nodiscard]] double total() const { return startup + run + teardown; }
};

/// Percentiles of a transaction's time, in milliseconds.
struct Latency {
  double p50 = 0;
  double p95 = 0;
  double p99 = 0;
};

struct StatementTime {
  std::string text;
  double milliseconds = 0;  ///< The mean.
  std::uint64_t calls = 0;  ///< 0 where pgbench is the source.
};

/// What would disturb a timed trial, and so is measured in the warm-up.
struct Profile {
  std::optional<Latency> latency;
  std::vector<StatementTime> statements;      ///< A script's, in its order.
  std::vector<StatementTime> top_statements;  ///< From pg_stat_statements, the slowest first.
};

struct Variant {
  std::string name;
  std::string use;      ///< The command or statement that chooses this variant.
  std::string storage;  ///< Empty on an existing server, like `filesystem`.
  std::string filesystem;
  bool durable = false;
  std::map<std::string, std::string> settings;
  double first_start = 0;  ///< Seconds with initdb and seeding; 0 where it was not measured.
  std::uint64_t peak_bytes = 0;
  Profile profile;
  std::vector<Trial> trials;  ///< One for each finished round.
};

struct Machine {
  std::string processor;
  std::uint64_t processors = 0;
  std::uint64_t memory_bytes = 0;
  std::string system;
};

struct WorkloadFacts {
  std::string name;  ///< "tpcb", "script", "nextval", "serial-insert" or "command".
  std::string description;
  std::string check;            ///< What was verified after each trial, as a sentence.
  bool run_time_alone = false;  ///< Whether comparisons leave out start-up and teardown.
};

struct Result {
  std::string mayfly;   ///< Its version.
  std::string started;  ///< ISO 8601, UTC.
  std::string postgresql;
  std::string server;  ///< The address of an existing server.
  Machine machine;
  WorkloadFacts workload;
  std::string failure;            ///< Why the experiment ended early; empty if it did not.
  std::vector<Variant> variants;  ///< The first is the baseline. Their names differ.

  [[nodiscard]] size_t rounds() const { return variants.front().trials.size(); }
};

}  // namespace mayfly::results
