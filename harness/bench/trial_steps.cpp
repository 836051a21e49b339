#include "bench/trial_steps.hpp"

#include <algorithm>

#include "base/strings.hpp"

namespace mayfly::bench {
namespace {

void check_swept_setting(const std::string& name, postgres::Connection& session) {
  const postgres::Rows rows =
      session.query("SELECT source FROM pg_settings WHERE lower(name) = $1", {name});
  // The server itself refuses any other unknown name.
  if (rows.empty() && name.contains(".")) {
    throw Error(
        "the server has no setting {}; check the name, and that its library is in "
        "session_preload_libraries",
        name);
  }
  const std::string source = rows.empty() ? "" : rows.front().front();
  if (source == "global" || source.starts_with("database") || source == "user") {
    throw Error("ALTER DATABASE or ALTER ROLE sets {}, which would undo --sweep; remove that",
                name);
  }
}

struct Totals {
  double calls = 0;
  double milliseconds = 0;
};

std::map<std::string, Totals> read_statements(const StatementSource& source) {
  postgres::Connection connection(source.keywords);
  const postgres::Rows view = connection.query(
      "SELECT attrelid::regclass, attname FROM pg_attribute JOIN pg_class c ON c.oid = attrelid "
      "WHERE relname = 'pg_stat_statements' AND attname IN ('total_time', 'total_exec_time')");
  if (view.empty()) {
    throw Error(
        "--top-statements needs pg_stat_statements; add it to shared_preload_libraries and run "
        "CREATE EXTENSION pg_stat_statements");
  }
  std::map<std::string, Totals> statements;
  for (const auto& row : connection.query(
           fmt::format("SELECT query, sum(calls), sum({}) FROM {} WHERE {} "
                       "AND query NOT LIKE '%pg_stat_statements%' "
                       "AND query NOT LIKE 'SELECT attrelid::regclass, attname %' GROUP BY query",
                       view[0][1], view[0][0], source.filter))) {
    statements[row[0]] = {parse_number<double>(row[1]).value(),
                          parse_number<double>(row[2]).value()};
  }
  return statements;
}

std::vector<results::StatementTime> slowest_since(std::map<std::string, Totals> before,
                                                  const StatementSource& source) {
  std::vector<results::StatementTime> statements;
  for (const auto& [text, after] : read_statements(source)) {
    const double calls = after.calls - before[text].calls;
    const double milliseconds = std::max(0.0, after.milliseconds - before[text].milliseconds);
    if (calls > 0)
      statements.push_back({text, milliseconds / calls, static_cast<std::uint64_t>(calls)});
  }
  std::ranges::sort(statements, std::greater(), &results::StatementTime::seconds);
  statements.resize(std::min(statements.size(), source.count));
  return statements;
}

}  // namespace

results::Variant inspect_variant(const VariantPlan& plan, postgres::Connection& session) {
  results::Variant variant{.name = plan.name,
                           .setup = plan.is_setup_alone() ? plan.setup : std::nullopt,
                           .repeats = plan.repeats,
                           .durable = true,
                           .settings = plan.settings};
  for (const auto& [name, value] : plan.settings) check_swept_setting(name, session);
  for (const std::string name : {"fsync", "synchronous_commit", "full_page_writes"}) {
    const std::string value = variant.settings[name] = session.query_value("SHOW " + name);
    const bool is_on = value != "off";
    variant.durable = variant.durable && is_on;
    const bool belies_name =
        plan.setup && (plan.setup->durable ? !is_on : is_on && name == "fsync");
    if (belies_name && !plan.settings.contains(name)) {
      throw Error(
          "a setting or a fixture turns {} {}, so this variant would not be what its name says; "
          "remove that, or leave the variant out of --variants",
          name, value);
    }
  }
  if (plan.sequence_cache) {
    variant.use = fmt::format("ALTER SEQUENCE your_sequence CACHE {};", *plan.sequence_cache);
  }
  return variant;
}

results::Trial exercise(const Workload& workload, const Target& target, results::Details* details,
                        const StatementSource& statements, const AroundRun& around) {
  workload.prepare(target);
  const bool watches = details != nullptr && statements.count > 0;
  auto before = watches ? read_statements(statements) : std::map<std::string, Totals>();
  if (around.before) around.before();
  results::Trial trial = workload.run(target, details);
  if (around.after) around.after(trial);
  if (watches) details->top_statements = slowest_since(std::move(before), statements);
  workload.check(target, trial);
  return trial;
}

}  // namespace mayfly::bench
