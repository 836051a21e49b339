#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

// The messages of PostgreSQL's frontend/backend protocol, version 3, as bytes.

namespace mayfly::gateway {

/// A message's type and its length.
constexpr size_t header_size = 5;

/// The types of the messages that clients send.
namespace request {
constexpr char bind = 'B', close = 'C', copy_data = 'd', copy_done = 'c', copy_fail = 'f',
               describe = 'D', execute = 'E', flush = 'H', function_call = 'F', parse = 'P',
               password = 'p', query = 'Q', sync = 'S', terminate = 'X';
}

/// The types of the messages that the server sends.
namespace reply {
constexpr char authentication = 'R', backend_key = 'K', bind_complete = '2', close_complete = '3',
               command_complete = 'C', copy_both = 'W', copy_in = 'G', data_row = 'D',
               empty_query = 'I', error = 'E', function_result = 'V', no_data = 'n',
               notification = 'A', parameter_description = 't', parameter_status = 'S',
               parse_complete = '1', portal_suspended = 's', ready = 'Z', row_description = 'T';
}

/// What ReadyForQuery says of the transaction.
enum class Status : char { idle = 'I', in_transaction = 'T', failed = 'E' };

/// A value in a row or of a parameter. Nothing is NULL.
using Value = std::optional<std::string>;

/// An error for the client, with its SQLSTATE.
class ClientError : public Error {
 public:
  template <typename... Args>
  ClientError(const char* state, fmt::format_string<Args...> format, Args&&... args)
      : Error(format, std::forward<Args>(args)...), state_(state) {}

  [[nodiscard]] const char* state() const { return state_; }

 private:
  const char* state_;
};

/// Takes the fields of a message one by one. Throws a ClientError if one is not there.
class Reader {
 public:
  explicit Reader(std::string_view body) : rest_(body) {}

  std::string_view bytes(size_t count);
  char byte() { return bytes(1).front(); }
  std::uint16_t int16();
  std::uint32_t int32();
  /// Text that ends with a zero byte.
  std::string_view text();
  /// A length, which is -1 for NULL, and that many bytes.
  std::optional<std::string_view> value();

  [[nodiscard]] std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

/// Builds a message field by field.
class Writer {
 public:
  /// Type 0 is for the first packet of a connection, which has no type.
  explicit Writer(char type) : type_(type) {}

  Writer& bytes(std::string_view bytes);
  Writer& byte(char byte) { return bytes({&byte, 1}); }
  Writer& int16(size_t number);
  Writer& int32(size_t number);
  Writer& text(std::string_view text) { return bytes(text).byte('\0'); }
  Writer& value(std::string_view bytes) { return int32(bytes.size()).bytes(bytes); }

  [[nodiscard]] std::string done() const;

 private:
  char type_;
  std::string body_;
};

struct Header {
  char type = 0;
  size_t size = 0;  ///< Of the whole message.
};

/// Nothing until `input` holds a whole header. Throws a ClientError for an impossible length.
std::optional<Header> read_header(std::string_view input);

/// The fields of an ErrorResponse by their letters: C is the SQLSTATE, M the message, H the hint.
using ErrorFields = std::map<char, std::string>;

ErrorFields read_error(std::string_view body);
ErrorFields error_fields(std::string_view state, std::string_view message);
std::string error_message(const ErrorFields& fields);

/// The error with which a connection ends.
std::string fatal_message(const ClientError& error);

/// The first packet of a connection.
struct Startup {
  enum class Kind { session, cancel, encryption };

  Kind kind = Kind::session;
  std::uint32_t version = 0;
  std::vector<std::pair<std::string, std::string>>
      parameters;  ///< All but the user and the database.
  std::string user;
  std::string database;        ///< Empty for physical replication, which uses none.
  std::string uncut_database;  ///< As the client gave it. PostgreSQL cuts a long name short.
  bool is_replication = false;
  std::string cancel_key;

  /// The packet that opens this session.
  [[nodiscard]] std::string packet() const;

  /// The same, marked so that `mayfly profile` counts no new connection.
  [[nodiscard]] std::string packet_to_reopen() const;
};

/// `body` is the packet after its length.
Startup read_startup(std::string_view body);
std::string cancel_packet(std::string_view key);

struct Parse {
  std::string name;
  std::string sql;
  std::vector<std::uint32_t> types;

  [[nodiscard]] std::string message() const;
};

Parse read_parse(std::string_view body);

/// Points into the message.
struct Bind {
  std::string_view portal;
  std::string_view statement;
  std::vector<std::optional<std::string_view>> parameters;
  bool wants_binary = false;  ///< For the first column of the result.
};

Bind read_bind(std::string_view body);

/// The type oids of a RowDescription's columns.
std::vector<std::uint32_t> read_column_types(std::string_view body);

std::string query_message(std::string_view sql);

/// Parse, Bind, Execute and Sync for one statement, with parameters as text.
std::string statement_messages(std::string_view sql, const std::vector<std::string>& parameters);

}  // namespace mayfly::gateway
