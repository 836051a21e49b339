#include "gateway/session_state.hpp"

#include <algorithm>

#include "base/strings.hpp"
#include "gateway/statement.hpp"
#include "postgres/quote.hpp"
#include "probe/libraries/questions.hpp"

namespace mayfly::gateway {
namespace {

constexpr const char* transaction_sql =
    "SHOW transaction_isolation; SHOW transaction_read_only; SHOW transaction_deferrable;";

constexpr const char* holdings_sql = R"(
  SELECT pg_catalog.txid_current_if_assigned();
  SELECT FROM pg_catalog.pg_cursor() WHERE name <> '' UNION ALL
  SELECT FROM pg_catalog.pg_lock_status()
  WHERE pid = pg_catalog.pg_backend_pid() AND locktype <> 'virtualxid' AND mode <> 'AccessShareLock')";

constexpr const char* locks_sql =
    "SELECT classid, objid, objsubid, mode FROM pg_catalog.pg_lock_status() "
    "WHERE pid = pg_catalog.pg_backend_pid() AND locktype = 'advisory'";

// The role that logged in may see settings which the present one may not.
constexpr std::string_view as_login_sql =
    "SET LOCAL SESSION AUTHORIZATION DEFAULT; SET LOCAL role TO DEFAULT;";

constexpr std::string_view settings_sql =
    "SELECT name, setting FROM pg_catalog.pg_show_all_settings() WHERE source = 'session'";

/// It takes as_login_sql, a statement for the settings, locks_sql and custom_sql.
constexpr const char* state_sql =
    "SHOW session_authorization; SHOW role; {} SHOW session_authorization; SHOW role; {};"
    "SELECT pg_catalog.pg_listening_channels();"
    "SELECT name, statement, parameter_types::pg_catalog.oid[], from_sql "
    "FROM pg_catalog.pg_prepared_statement();"
    "SELECT name FROM pg_catalog.pg_cursor();"
    "SELECT pg_catalog.pg_my_temp_schema(); {}; {}";

/// The statements of state_sql, in order.
namespace result {
enum : size_t {
  user,
  role,
  login_user = 4,
  login_role,
  settings,
  channels,
  statements,
  cursors,
  temporary_schema,
  locks,
  custom
};
}

constexpr const char* custom_sql =
    "SELECT name, value FROM pg_catalog.unnest(ARRAY[{}]::pg_catalog.text[]) name, "
    "pg_catalog.current_setting(name, true) value WHERE value IS NOT NULL";

constexpr const char* temporary_sql = R"(
  SELECT 'the temporary ' || pg_catalog.pg_describe_object(classid, objid, 0)
  FROM pg_catalog.pg_depend
  WHERE refclassid = 'pg_catalog.pg_namespace'::pg_catalog.regclass
    AND refobjid = pg_catalog.pg_my_temp_schema())";

const std::string& first_value(const std::vector<Row>& rows) {
  return rows.at(0).at(0).value();
}

/// A short statement_timeout, or a cancel request that came late, may hit the gateway's question.
Answer query_again_if_cancelled(Backend& backend, const std::string& sql) {
  for (int tries = 1;; ++tries) {
    Answer answer = backend.query(sql);
    if (!answer.error || (*answer.error)['C'] != "57014" || tries == 10) return answer;
  }
}

std::vector<AdvisoryLock> locks_of(const std::vector<Row>& rows) {
  std::vector<AdvisoryLock> locks;
  for (const Row& row : rows) {
    const auto high = parse_number<std::uint32_t>(row.at(0).value()).value();
    const auto low = parse_number<std::uint32_t>(row.at(1).value()).value();
    const auto whole = static_cast<std::int64_t>(std::uint64_t{high} << 32 | low);
    locks.push_back({row.at(2) == "1" ? fmt::format("'{}'", whole)
                                      : fmt::format("'{}', '{}'", static_cast<std::int32_t>(high),
                                                    static_cast<std::int32_t>(low)),
                     row.at(3) == "ShareLock"});
  }
  return locks;
}

std::string lock_sql(std::string_view function, const AdvisoryLock& lock) {
  return fmt::format("SELECT pg_catalog.{}{}({});", function, lock.is_shared ? "_shared" : "",
                     lock.key);
}

NamedValues settings_of(const std::vector<std::vector<Row>>& results) {
  NamedValues settings;
  for (const size_t index : {result::settings, result::custom}) {
    for (const Row& row : results[index]) {
      const std::string& name = row.at(0).value();
      if (name == "transaction_isolation" || name == "transaction_read_only" ||
          name == "transaction_deferrable") {
        continue;
      }
      // The other values are in the client's encoding, so that is set first.
      settings.emplace(name == "client_encoding" ? settings.begin() : settings.end(), name,
                       row.at(1).value_or(""));
    }
  }
  const std::string& user = first_value(results.at(result::user));
  const std::string& role = first_value(results.at(result::role));
  const bool has_other_user = user != first_value(results.at(result::login_user));
  if (has_other_user) settings.emplace_back("session_authorization", user);
  if (has_other_user || role != first_value(results.at(result::login_role))) {
    settings.emplace_back("role", role);
  }
  return settings;
}

/// The names are in the server's encoding, which is also how it reads bytes that are escaped.
std::string ask_for_custom(const std::string& names) {
  std::vector<std::string> literals;
  for (const auto& name : split(names, '\0')) {
    if (name.empty()) continue;
    std::string& literal = literals.emplace_back("E'");
    for (const unsigned char byte : name) literal += fmt::format("\\x{:02x}", byte);
    literal += "'";
  }
  return names.empty() ? "" : fmt::format(custom_sql, join(literals, ","));
}

/// PostgreSQL does not say where a custom setting's value comes from. One that RESET leaves as it
/// is belongs to the database or the role, and must not outlive a reset that undoes it. An empty
/// one stays, as a name that was never set is an error to read. False if the question failed.
bool remove_defaults(Backend& backend, std::vector<Row>& custom, const std::string& question,
                     bool is_in_transaction) {
  const auto is_empty = [](const Row& row) { return row.at(1) == ""; };
  if (std::all_of(custom.begin(), custom.end(), is_empty)) return true;
  const Answer answer = backend.query(fmt::format(
      "{}; RESET ALL; {} {}; ROLLBACK {}", is_in_transaction ? "SAVEPOINT mayfly" : "BEGIN",
      as_login_sql, question, is_in_transaction ? "TO mayfly" : ""));
  if (answer.error) return false;
  const std::vector<Row>& defaults = answer.results.at(4);
  std::erase_if(custom, [&](const Row& row) {
    return !is_empty(row) && std::count(defaults.begin(), defaults.end(), row) > 0;
  });
  return true;
}

/// `shown` is the result of SHOW ALL. False if the question failed.
bool refresh(Backend& backend, KnownSettings& known, const std::vector<Row>& shown) {
  std::string values;
  for (const Row& row : shown) values.append(row.at(1).value_or("")).push_back('\0');
  if (values == known.values) return true;
  Answer answer = query_again_if_cancelled(backend, std::string(as_login_sql).append(settings_sql));
  if (answer.error) return false;
  known = {std::move(values), std::move(answer.results.back())};
  return true;
}

void add_statements(Backend& backend, const std::vector<Row>& rows, SessionState& state) {
  for (const Row& row : rows) {
    Parse parse{row.at(0).value(), row.at(1).value(), {}};
    const std::string& types = row.at(2).value();
    for (const auto& type : split(std::string_view(types).substr(1, types.size() - 2), ',')) {
      if (const auto oid = parse_number<std::uint32_t>(type)) parse.types.push_back(*oid);
    }
    if (row.at(3) == "t") {
      const auto body = prepared_body(parse.sql, parse.name);
      if (!body) {
        state.uncarried.push_back("the prepared statement " + parse.name);
        continue;
      }
      parse.sql = *body;
    }
    backend.peer().send(Writer(request::describe).byte('S').text(parse.name).done() +
                        Writer(request::sync).done());
    state.statements.push_back({std::move(parse), {}});
  }
  for (auto& statement : state.statements) statement.columns = backend.answer().columns;
}

}  // namespace

std::optional<TransactionFacts> read_transaction(Backend& backend, bool is_bare) {
  const Answer answer = backend.query(std::string(transaction_sql) + (is_bare ? "" : holdings_sql));
  if (answer.error) return std::nullopt;
  const auto& results = answer.results;
  const std::string& isolation = first_value(results.at(0));
  return TransactionFacts{
      .begin = fmt::format("BEGIN ISOLATION LEVEL {}, READ {}, {}DEFERRABLE", isolation,
                           first_value(results.at(1)) == "on" ? "ONLY" : "WRITE",
                           first_value(results.at(2)) == "on" ? "" : "NOT "),
      .has_written = !is_bare && results.at(3).at(0).at(0).has_value(),
      .holds_more = isolation != "read committed" || (!is_bare && !results.at(4).empty())};
}

std::optional<SessionState> read_state(Backend& backend, bool is_in_transaction,
                                       KnownSettings* known) {
  backend.ask(probe::settings_question);
  const auto custom = backend.answer_to(probe::settings_question);
  const std::string question = custom ? ask_for_custom(*custom) : "";
  Answer answer = query_again_if_cancelled(
      backend, fmt::format(state_sql, as_login_sql, known != nullptr ? "SHOW ALL" : settings_sql,
                           locks_sql, question));
  if (answer.error) return std::nullopt;
  auto& results = answer.results;
  results.resize(result::custom + 1);
  if (known != nullptr) {
    if (!refresh(backend, *known, results[result::settings])) return std::nullopt;
    results[result::settings] = known->of_session;
  }
  if (!remove_defaults(backend, results[result::custom], question, is_in_transaction)) {
    return std::nullopt;
  }

  SessionState state{.settings = settings_of(results),
                     .locks = locks_of(results.at(result::locks))};
  if (!custom)
    state.uncarried.emplace_back("any custom setting, as this server does not list them");
  for (const Row& row : results.at(result::channels)) state.channels.push_back(row.at(0).value());
  for (const Row& row : results.at(result::cursors)) {
    if (row.at(0) != "") state.uncarried.push_back("the cursor " + row.at(0).value());
  }
  if (first_value(results.at(result::temporary_schema)) != "0") {
    const Answer objects = query_again_if_cancelled(backend, temporary_sql);
    if (objects.error) return std::nullopt;
    for (const Row& row : objects.results.at(0)) state.uncarried.push_back(row.at(0).value_or(""));
  }
  add_statements(backend, results.at(result::statements), state);
  return state;
}

void release_locks(Backend& backend, SessionState& state) {
  for (std::vector<AdvisoryLock> held = state.locks; !held.empty();) {
    std::string sql;
    for (const auto& lock : held) sql += lock_sql("pg_advisory_unlock", lock);
    const Answer answer = backend.query(sql + locks_sql);
    if (answer.error) {
      state.uncarried.emplace_back("the count of its advisory locks");
      return;
    }
    held = locks_of(answer.results.back());
    state.locks.insert(state.locks.end(), held.begin(), held.end());
  }
}

std::vector<std::string> restore_state(Backend& backend, const SessionState& state) {
  std::vector<std::string> steps;
  const auto set = [&](const NamedValues& settings, bool is_local) {
    for (const auto& [name, value] : settings) {
      // A name with a dot may be an extension's setting that this session never set, and may not.
      const std::string sql = fmt::format(
          "SELECT pg_catalog.set_config($1, $2, {}){}", is_local,
          name.contains(".") ? " WHERE pg_catalog.current_setting($1, true) IS DISTINCT FROM $2"
                             : "");
      backend.peer().send(statement_messages(marked(sql), {name, value}));
      steps.push_back("the setting " + name);
    }
  };
  const auto run = [&](const std::string& sql, std::string step) {
    backend.peer().send(query_message(marked(sql)));
    steps.push_back(std::move(step));
  };
  set(state.settings, false);
  for (const auto& channel : state.channels) {
    run("LISTEN " + postgres::quote_identifier(channel), "LISTEN " + channel);
  }
  for (const auto& lock : state.locks) {
    run(lock_sql("pg_try_advisory_lock", lock), "the advisory lock " + lock.key);
  }
  if (!state.begin.empty()) run(state.begin, "its transaction");
  set(state.local_settings, true);

  std::vector<std::string> failures;
  for (const auto& step : steps) {
    Answer answer = backend.answer();
    if (answer.error) {
      failures.push_back(fmt::format("{} ({})", step, (*answer.error)['M']));
    } else if (answer.columns && first_value(answer.results.at(0)) == "f") {
      // Only the locking functions describe a result.
      failures.push_back(step);
    }
  }
  return failures;
}

}  // namespace mayfly::gateway
