#include "postgres/connection.hpp"

#include <dlfcn.h>
#include <libpq-fe.h>

#include <array>
#include <optional>

#include "base/strings.hpp"
#include "os/signals.hpp"
#include "postgres/libpq.hpp"

namespace mayfly::postgres {
namespace {

#define PQ(function)                                                                      \
  [] {                                                                                    \
    static const auto found =                                                             \
        reinterpret_cast<decltype(&PQ##function)>(dlsym(libpq_handle(), "PQ" #function)); \
    return found;                                                                         \
  }()

using Result = std::unique_ptr<PGresult, void (*)(PGresult*)>;

SqlError::Fields error_fields(const PGresult* result) {
  const auto field = [&](int code) {
    const char* text = PQ(resultErrorField)(result, code);
    return std::string(text != nullptr ? text : "");
  };
  SqlError::Fields fields{
      .state = field(PG_DIAG_SQLSTATE),
      .message = field(PG_DIAG_MESSAGE_PRIMARY),
      .detail = field(PG_DIAG_MESSAGE_DETAIL),
      .hint = field(PG_DIAG_MESSAGE_HINT),
      .context = field(PG_DIAG_CONTEXT),
      .column = field(PG_DIAG_COLUMN_NAME),
      .position = parse_number<size_t>(field(PG_DIAG_STATEMENT_POSITION)).value_or(0)};
  if (fields.message.empty()) fields.message = trim(PQ(resultErrorMessage)(result));
  return fields;
}

Rows rows_of(const PGresult* result) {
  Rows rows;
  for (int row = 0; row < PQ(ntuples)(result); ++row) {
    auto& values = rows.emplace_back();
    for (int column = 0; column < PQ(nfields)(result); ++column) {
      values.emplace_back(PQ(getvalue)(result, row, column));
    }
  }
  return rows;
}

}  // namespace

SqlError::SqlError(Fields fields)
    : Error("{}{}{}", fields.message, fields.detail.empty() ? "" : "\n" + fields.detail,
            fields.hint.empty() ? "" : "\n" + fields.hint),
      fields_(std::make_shared<const Fields>(std::move(fields))) {}

ConnectionKeywords keywords_of(const Endpoint& endpoint) {
  return {{"host", endpoint.host},       {"port", std::to_string(endpoint.port)},
          {"user", endpoint.user},       {"password", endpoint.password},
          {"dbname", endpoint.database}, {"passfile", "/dev/null/none"},
          {"client_encoding", "UTF8"},   {"sslmode", "disable"},
          {"gssencmode", "disable"}};
}

Connection::Connection(const Endpoint& endpoint) : Connection(keywords_of(endpoint)) {}

Connection::Connection(const ConnectionKeywords& keywords) : handle_(nullptr, PQ(finish)) {
  std::vector<const char*> names{"fallback_application_name"};
  std::vector<const char*> values{"mayfly"};
  for (const auto& [name, value] : keywords) {
    names.push_back(name.c_str());
    values.push_back(value.c_str());
  }
  names.push_back(nullptr);
  values.push_back(nullptr);
  handle_.reset(PQ(connectStartParams)(names.data(), values.data(), 0));
  PQ(setNoticeProcessor)(handle_.get(), [](void*, const char*) {}, nullptr);

  // libpq leaves the timeout of an asynchronous connection to its caller.
  std::optional<Seconds> timeout;
  if (const auto given = keywords.find("connect_timeout"); given != keywords.end()) {
    if (const int seconds = parse_number<int>(given->second).value_or(0)) timeout.emplace(seconds);
  }
  for (auto state = PGRES_POLLING_WRITING; state != PGRES_POLLING_OK;
       state = PQ(connectPoll)(handle_.get())) {
    if (PQ(status)(handle_.get()) == CONNECTION_BAD) fail("cannot connect");
    if (!wait_for({{PQ(socket)(handle_.get()), state == PGRES_POLLING_WRITING}}, timeout)) {
      throw Error("cannot connect: the server did not answer within connect_timeout");
    }
  }
  PQ(setnonblocking)(handle_.get(), 1);
}

Rows Connection::query(const std::string& sql, const std::vector<std::string>& parameters) {
  send(sql, parameters);
  return collect();
}

void Connection::send(const std::string& sql, const std::vector<std::string>& parameters) {
  std::vector<const char*> values;
  values.reserve(parameters.size());
  for (const auto& parameter : parameters) values.push_back(parameter.c_str());
  const int sent = values.empty() ? PQ(sendQuery)(handle_.get(), sql.c_str())
                                  : PQ(sendQueryParams)(handle_.get(), sql.c_str(),
                                                        static_cast<int>(values.size()), nullptr,
                                                        values.data(), nullptr, nullptr, 0);
  if (sent == 0) fail("cannot send a query");
  flush();
}

bool Connection::is_done(std::optional<Seconds> within) {
  while (PQ(isBusy)(handle_.get()) != 0) {
    if (!wait_for({{PQ(socket)(handle_.get())}}, within)) return false;
    if (PQ(consumeInput)(handle_.get()) == 0) break;
  }
  return true;
}

std::string Connection::query_value(const std::string& sql,
                                    const std::vector<std::string>& parameters) {
  const Rows rows = query(sql, parameters);
  if (rows.empty() || rows.front().empty()) throw Error("no row came back from: {}", sql);
  return rows.front().front();
}

void Connection::begin_copy(const std::string& sql) {
  query(sql);
}

void Connection::write_copy(std::string_view bytes) {
  if (PQ(putCopyData)(handle_.get(), bytes.data(), static_cast<int>(bytes.size())) != 1) {
    collect();
    fail("cannot send rows");
  }
  flush();
  throw_if_interrupted();
}

void Connection::end_copy() {
  PQ(putCopyEnd)(handle_.get(), nullptr);
  collect();
}

void Connection::flush() {
  const int socket = PQ(socket)(handle_.get());
  while (PQ(flush)(handle_.get()) == 1) {
    // The server may be blocked on sending, so read as well.
    if (wait_for({{socket, true}, {socket}}) == 1) PQ(consumeInput)(handle_.get());
  }
}

Rows Connection::collect() {
  flush();
  Rows rows;
  std::optional<SqlError::Fields> error;
  for (size_t completed = 0;; ++completed) {
    is_done(std::nullopt);
    const Result result(PQ(getResult)(handle_.get()), PQ(clear));
    if (!result) break;
    const ExecStatusType status = PQ(resultStatus)(result.get());
    if (status == PGRES_COPY_IN) break;
    if (status == PGRES_COPY_OUT) throw Error("COPY TO STDOUT has nowhere to go");
    if (status == PGRES_FATAL_ERROR && !error) {
      error = error_fields(result.get());
      error->completed = completed;
    }
    rows = rows_of(result.get());
  }
  if (error) throw SqlError(std::move(*error));
  return rows;
}

void Connection::cancel() const {
  const std::unique_ptr<PGcancel, void (*)(PGcancel*)> request(PQ(getCancel)(handle_.get()),
                                                               PQ(freeCancel));
  std::array<char, 256> reason{};
  if (request) PQ(cancel)(request.get(), reason.data(), reason.size());
}

std::string Connection::reported(const char* name) const {
  const char* value = PQ(parameterStatus)(handle_.get(), name);
  return value != nullptr ? value : "";
}

int Connection::backend_pid() const {
  return PQ(backendPID)(handle_.get());
}

bool Connection::in_transaction() const {
  return PQ(transactionStatus)(handle_.get()) != PQTRANS_IDLE;
}

bool Connection::is_open() const {
  return PQ(status)(handle_.get()) == CONNECTION_OK;
}

std::string Connection::scram_verifier(const std::string& password) const {
  const std::unique_ptr<char, void (*)(void*)> verifier(
      PQ(encryptPasswordConn)(handle_.get(), password.c_str(), "", "scram-sha-256"), PQ(freemem));
  if (!verifier) fail("cannot encrypt the password");
  return verifier.get();
}

void Connection::fail(std::string_view action) const {
  throw Error("{}: {}", action, trim(PQ(errorMessage)(handle_.get())));
}

ConnectionKeywords parse_connection_string(const std::string& text) {
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(
      PQ(conninfoParse)(text.c_str(), nullptr), PQ(conninfoFree));
  if (!options) {
    throw Error(
        "not a connection URL; write postgresql://user:password@host:port/database, with special "
        "characters percent-encoded");
  }
  ConnectionKeywords keywords;
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) keywords[option->keyword] = option->val;
  }
  return keywords;
}

void load_libpq() {
  libpq_handle();
}

}  // namespace mayfly::postgres
