#include "bench/pgbench.hpp"

#include <fstream>

#include "base/stopwatch.hpp"
#include "base/strings.hpp"
#include "bench/pgbench_output.hpp"
#include "os/process/process.hpp"
#include "postgres/quote.hpp"
#include "results/render/figures.hpp"
#include "sandbox/run_directory.hpp"

namespace mayfly::bench {
namespace {

/// A logged run stops here, so that its log stays within `log_bytes`.
constexpr std::uint64_t most_logged = 250'000;
constexpr std::uint64_t log_bytes = 12 << 20;

/// For each client. A quarter of a long run gives the percentiles as well as the whole.
std::uint64_t logged_transactions(const PgbenchOptions& options) {
  constexpr std::uint64_t least_logged = 2500;
  const std::uint64_t enough =
      std::max({options.transactions / 4, least_logged / options.clients, std::uint64_t{1}});
  return std::min({options.transactions, enough, most_logged / options.clients});
}

/// No PG* variable is left to send pgbench to another server or schema than mayfly checked.
void aim(Launch& launch, const postgres::ConnectionKeywords& server) {
  launch.environment = inherited_environment();
  std::erase_if(launch.environment,
                [](const auto& entry) { return entry.first.starts_with("PG"); });
  launch.environment["LC_ALL"] = "C";
  std::string connection;
  for (const auto& [name, value] : server) {
    if (name == "password") {
      launch.environment["PGPASSWORD"] = value;
    } else {
      connection += fmt::format("{}={} ", name, postgres::quote_connection_value(value));
    }
  }
  launch.arguments.push_back(connection);
}

std::optional<results::Latency> read_logs(const fs::path& folder) {
  std::vector<std::uint64_t> microseconds;
  for (const auto& name : list_names(folder)) {
    if (!name.starts_with("log.")) continue;
    std::ifstream log(folder / name);
    read_pgbench_log(log, microseconds);
  }
  return percentiles(std::move(microseconds));
}

}  // namespace

std::string PgbenchOptions::describe() const {
  return fmt::format("{} x {}{}{}", results::count_of(static_cast<double>(clients), "client"),
                     results::count_of(static_cast<double>(transactions), "transaction"),
                     jobs == 1 ? "" : fmt::format(", {} threads", jobs),
                     protocol == "simple" ? "" : ", " + protocol);
}

results::Trial run_pgbench(const PgbenchOptions& options, const std::string& script,
                           const postgres::ConnectionKeywords& server, results::Details* details) {
  const Fd input = memory_file(script);
  const std::uint64_t transactions =
      details != nullptr ? logged_transactions(options) : options.transactions;
  Launch launch{.arguments = {options.program, "--no-vacuum", "--protocol=" + options.protocol,
                              fmt::format("--client={}", options.clients),
                              fmt::format("--jobs={}", options.jobs),
                              fmt::format("--transactions={}", transactions)},
                .input = input.get()};
  auto& arguments = launch.arguments;
  if (!script.empty()) {
    arguments.insert(arguments.end(), {"--file=-", fmt::format("--scale={}", options.scale)});
  }
  std::optional<sandbox::RunDirectory> logs;
  if (details != nullptr) {
    logs.emplace(sandbox::choose_place(options.log_storage, log_bytes).folder);
    arguments.insert(arguments.end(), {"-r", "--log", "--log-prefix", logs->path() / "log"});
  }
  aim(launch, server);

  const Stopwatch watch;
  const Captured result = capture(launch);
  const double seconds = watch.seconds();
  if (!result.status.ok()) {
    throw Error("pgbench {}:\n{}", result.status.describe(), last_lines(result.errors, 12));
  }
  const PgbenchSummary summary = parse_pgbench_summary(result.output);
  if (details != nullptr) {
    details->statements = parse_pgbench_statements(result.output);
    details->latency = read_logs(logs->path());
  }
  return {.run = seconds, .tps = summary.tps, .transactions = summary.transactions};
}

}  // namespace mayfly::bench
