#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/stopwatch.hpp"
#include "postgres/endpoint.hpp"

struct pg_conn;

namespace mayfly::postgres {

/// A result as text. NULL is the empty string.
using Rows = std::vector<std::vector<std::string>>;

/// libpq's connection keywords and their values.
using ConnectionKeywords = std::map<std::string, std::string>;

ConnectionKeywords keywords_of(const Endpoint& endpoint);

/// An error that the server reported.
class SqlError : public Error {
 public:
  struct Fields {
    std::string state;  ///< SQLSTATE.
    std::string message;
    std::string detail;
    std::string hint;
    std::string context;
    std::string column;
    size_t completed = 0;  ///< How many statements of the query had succeeded.
    size_t position = 0;   ///< In characters from 1; 0 where there is none.
  };

  explicit SqlError(Fields fields);
  [[nodiscard]] const Fields& fields() const { return *fields_; }

 private:
  std::shared_ptr<const Fields> fields_;
};

/// A session with a server. Every call that waits throws Interrupted.
class Connection {
 public:
  explicit Connection(const Endpoint& endpoint);
  explicit Connection(const ConnectionKeywords& keywords);

  /// Returns the rows of the last statement. With `parameters` ($1, $2, ...) there may be only one.
  Rows query(const std::string& sql, const std::vector<std::string>& parameters = {});

  /// query() in parts: send, then ask is_done() as often as wanted, then collect().
  void send(const std::string& sql, const std::vector<std::string>& parameters = {});
  bool is_done(std::optional<Seconds> within);
  Rows collect();

  /// The first column of the first row.
  std::string query_value(const std::string& sql, const std::vector<std::string>& parameters = {});

  /// COPY ... FROM STDIN: begin, write any number of times, end.
  void begin_copy(const std::string& sql);
  void write_copy(std::string_view bytes);
  void end_copy();

  /// Asks the server to give up the running statement. Safe from another thread.
  void cancel() const;

  /// A setting that the server reports unasked, such as server_version.
  [[nodiscard]] std::string reported(const char* name) const;
  [[nodiscard]] int backend_pid() const;

  /// Whether a transaction block is open.
  [[nodiscard]] bool in_transaction() const;

  /// False once the server has ended the session.
  [[nodiscard]] bool is_open() const;

  /// A SCRAM verifier of PostgreSQL's usual strength, for ALTER ROLE ... PASSWORD.
  [[nodiscard]] std::string scram_verifier(const std::string& password) const;

 private:
  void flush();
  [[noreturn]] void fail(std::string_view action) const;

  std::unique_ptr<pg_conn, void (*)(pg_conn*)> handle_;
};

/// The keywords of a URL or a keyword/value string. The Error never repeats the text, which may
/// hold a password.
ConnectionKeywords parse_connection_string(const std::string& text);

/// Loads libpq now, so that the first Connection need not.
void load_libpq();

}  // namespace mayfly::postgres
