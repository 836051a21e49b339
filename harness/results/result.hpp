#pragma once

#include <string_view>

#include "results/measurements.hpp"

// What an experiment measured. It holds no conclusion: every report derives its own from the
// trials.

namespace mayfly::results {

/// A choice of storage and durability.
struct Setup {
  bool in_ram = false;
  bool durable = false;

  bool operator==(const Setup&) const = default;

  [[nodiscard]] std::string name() const {
    return std::string(in_ram ? "tmpfs" : "disk") + (durable ? "-durable" : "");
  }
};

constexpr Setup on_durable_disk{.durable = true};
constexpr Setup on_durable_tmpfs{.in_ram = true, .durable = true};
constexpr Setup on_disk{};
constexpr Setup on_tmpfs{.in_ram = true};

/// The stock one first.
inline constexpr std::array all_setups{on_durable_disk, on_durable_tmpfs, on_disk, on_tmpfs};

inline std::optional<Setup> setup_named(std::string_view name) {
  for (const Setup& setup : all_setups) {
    if (setup.name() == name) return setup;
  }
  return std::nullopt;
}

/// Percentiles of a transaction's time, in milliseconds.
struct Latency {
  double p50 = 0;
  double p95 = 0;
  double p99 = 0;
};

/// What is measured once for a variant, in its warm-up where it has one.
struct Details {
  std::optional<Latency> latency;
  std::vector<StatementTime> statements;      ///< A script's, in its order.
  std::vector<StatementTime> top_statements;  ///< From pg_stat_statements, by total time.
  std::optional<DatabaseTime> database;       ///< For a suite.
  double run = 0;                             ///< The length of the run that `database` is from.
};

struct Variant {
  std::string name;
  std::optional<Setup> setup;  ///< If that is all that the variant chooses, and it is no repeat.
  std::string repeats;         ///< The name of an earlier variant that it equals, if any.
  std::string use;             ///< The command or statement that chooses this variant.
  std::string storage;         ///< Empty on an existing server, like `filesystem`.
  std::string filesystem;
  bool durable = false;
  std::map<std::string, std::string> settings;
  double first_start = 0;  ///< Seconds with initdb and seeding; 0 where it was not measured.
  StartupParts first_start_parts;
  std::uint64_t peak_bytes = 0;
  Details details;
  std::vector<Trial> trials;  ///< One for each finished round.
};

constexpr const char* suite_workload = "command";

struct WorkloadFacts {
  std::string name;  ///< "tpcb", "script", "nextval", "serial-insert" or "command".
  std::string description;
  std::string check;            ///< What was verified after each trial, as a sentence.
  bool run_time_alone = false;  ///< Whether comparisons leave out start-up and teardown.

  [[nodiscard]] bool is_suite() const { return name == suite_workload; }
};

struct Result {
  Origin origin;
  std::string server;  ///< The address of an existing server.
  WorkloadFacts workload;
  /// The limit for an experiment that stops once it is settled; 0 if the rounds were fixed.
  size_t most_rounds = 0;
  bool warmed_up = true;
  bool out_of_time = false;       ///< Whether --max-time ended it.
  std::string failure;            ///< Why the experiment ended early; empty if it did not.
  std::vector<Variant> variants;  ///< The first is the baseline. Their names differ.

  [[nodiscard]] size_t rounds() const { return variants.front().trials.size(); }
};

}  // namespace mayfly::results
