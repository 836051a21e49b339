#include "bench/meter.hpp"

#include <algorithm>
#include <cstring>

#include "postgres/access.hpp"

namespace mayfly::bench {
namespace {

constexpr size_t statements_kept = 20;

/// The probe's kinds, in the order of results::Work.
constexpr std::array probe_kinds{probe::Work::query,           probe::Work::commit,
                                 probe::Work::truncate,        probe::Work::ddl,
                                 probe::Work::create_database, probe::Work::connect};

double in_seconds(probe::Nanoseconds time) {
  return static_cast<double>(time) / 1e9;
}

results::StorageTime storage_so_far(const probe::Tallies& tallies) {
  return {in_seconds(tallies.file_time), in_seconds(tallies.sync_time),
          in_seconds(tallies.wal_write_time), in_seconds(tallies.in_files.total())};
}

bool uses_io_uring(const sandbox::Sandbox& sandbox) {
  constexpr int first_with_io_method = 18;
  return sandbox.server().major() >= first_with_io_method &&
         postgres::connect_as_admin(sandbox.server(), sandbox.endpoint().database)
                 .query_value("SHOW io_method") == "io_uring";
}

std::vector<results::StatementTime> longest_statements(const probe::Tallies& tallies) {
  std::vector<results::StatementTime> statements;
  for (const auto& [hash, tally, text] : tallies.statements) {
    const std::uint64_t calls = tally.count;
    if (calls == 0) continue;
    statements.push_back({std::string(text.data(), strnlen(text.data(), text.size())),
                          1000 * in_seconds(tally.time) / static_cast<double>(calls), calls});
  }
  std::ranges::sort(statements, std::greater(), &results::StatementTime::seconds);
  statements.resize(std::min(statements.size(), statements_kept));
  return statements;
}

}  // namespace

sandbox::SandboxOptions Meter::attach(sandbox::SandboxOptions options) const {
  options.run.preloads.push_back(timing_.preload());
  // Restoring a file at its first use would be charged to the tests.
  options.run.full_copy = true;
  return options;
}

void Meter::start(const sandbox::Sandbox& sandbox, bool follow_sessions) {
  probe::Tallies& tallies = timing_.tallies();
  if (!tallies.attached) return;
  if (!uses_io_uring(sandbox)) at_start_ = storage_so_far(tallies);
  tallies.watch_sessions = follow_sessions;
}

std::optional<results::StorageTime> Meter::storage() const {
  if (!at_start_) return std::nullopt;
  const results::StorageTime now = storage_so_far(timing_.tallies());
  return results::StorageTime{now.seconds - at_start_->seconds,
                              now.sync_seconds - at_start_->sync_seconds,
                              now.wal_write_seconds - at_start_->wal_write_seconds,
                              std::max(0.0, now.busy_seconds - at_start_->busy_seconds)};
}

std::optional<results::DatabaseTime> Meter::database() const {
  const probe::Tallies& tallies = timing_.tallies();
  if (!tallies.watch_sessions) return std::nullopt;
  const auto time_of = [&](probe::Work work) {
    const probe::Tally& tally = tallies.work.at(static_cast<size_t>(work));
    return results::WorkTime{in_seconds(tally.time), tally.count};
  };
  results::DatabaseTime database{.encrypted = time_of(probe::Work::encrypted),
                                 .busy_seconds = in_seconds(tallies.in_sessions.total()),
                                 .ddl_pause_seconds = in_seconds(tallies.ddl_pauses),
                                 .own_seconds = time_of(probe::Work::own).seconds,
                                 .statements = longest_statements(tallies),
                                 .dropped_statements = tallies.dropped_statements > 0};
  std::ranges::transform(probe_kinds, database.kinds.begin(), time_of);
  return database;
}

void record_startup(const sandbox::Sandbox& sandbox, results::Trial& trial) {
  trial.startup = sandbox.startup().total();
  trial.startup_parts = sandbox.startup().parts();
  trial.cache = builder::cache_use_name(sandbox.cache_use());
}

}  // namespace mayfly::bench
