// A fresh PostgreSQL database for one test. Header-only, C++17, no dependencies.
//
//   TEST_CASE_FIXTURE(mayfly::Database, "an order can be placed") {
//     PGconn* connection = PQconnectdb(url().c_str());
//     ...
//   }
//
// Run the tests under `mayfly run` or `mayfly exec`, which set MAYFLY_API.

#pragma once

#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace mayfly {

namespace detail {

/// A connection to MAYFLY_API.
class Socket {
 public:
  /// `api` is http://127.0.0.1:PORT/TOKEN or http+unix://ENCODED-PATH/TOKEN.
  explicit Socket(const std::string& api) : Socket() {
    const std::string tcp = "http://127.0.0.1:";
    const std::string local = "http+unix://";
    // NOLINTBEGIN(modernize-use-starts-ends-with): this header is C++17.
    if (api.substr(0, tcp.size()) == tcp) {
      sockaddr_in address{};
      address.sin_family = AF_INET;
      address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
      address.sin_port = htons(static_cast<in_port_t>(std::stoi(api.substr(tcp.size()))));
      open(AF_INET, address);
    } else if (api.substr(0, local.size()) == local) {
      // NOLINTEND(modernize-use-starts-ends-with)
      sockaddr_un address{};
      address.sun_family = AF_UNIX;
      percent_decode(api.substr(local.size(), api.rfind('/') - local.size()))
          .copy(address.sun_path, sizeof address.sun_path - 1);
      open(AF_UNIX, address);
    } else {
      throw std::runtime_error("mayfly: MAYFLY_API is not a URL that mayfly set");
    }
  }
  Socket(Socket&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Socket& operator=(Socket&&) = delete;
  ~Socket() {
    if (is_open()) ::close(fd_);
  }

  [[nodiscard]] bool is_open() const { return fd_ >= 0; }

  /// Returns the body, which is one line of JSON or, with status 204, nothing.
  std::string request(const std::string& line) {
    const std::string text = line + " HTTP/1.1\r\nHost: mayfly\r\n\r\n";
    if (::send(fd_, text.data(), text.size(), MSG_NOSIGNAL) < 0) fail(errno);
    for (std::string answer, buffer(1024, '\0');;) {
      const ssize_t count = ::recv(fd_, buffer.data(), buffer.size(), 0);
      if (count < 0 && errno == EINTR) continue;
      if (count <= 0) fail(count == 0 ? ECONNRESET : errno);
      answer.append(buffer, 0, static_cast<size_t>(count));
      const size_t head = answer.find("\r\n\r\n");
      if (head == std::string::npos) continue;
      std::string body = answer.substr(head + 4);
      if (body.empty() ? answer.compare(9, 3, "204") == 0 : body.back() == '\n') return body;
    }
  }

 private:
  Socket() = default;

  template <typename Address>
  void open(int family, const Address& address) {
    fd_ = ::socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (::connect(fd_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
      fail(errno);
    }
  }

  static std::string percent_decode(std::string text) {
    for (size_t at = text.find('%'); at != std::string::npos; at = text.find('%', at + 1)) {
      text.replace(at, 3, 1, static_cast<char>(std::stoi(text.substr(at + 1, 2), nullptr, 16)));
    }
    return text;
  }

  [[noreturn]] static void fail(int code) {
    throw std::system_error(code, std::generic_category(),
                            "mayfly: cannot reach MAYFLY_API; has its server stopped?");
  }

  int fd_ = -1;
};

/// Where the value of `key` starts in an answer.
inline size_t value_at(const std::string& body, const std::string& key) {
  const size_t at = body.find('"' + key + "\":");
  if (at == std::string::npos) throw std::runtime_error("mayfly: unexpected answer: " + body);
  return at + key.size() + 3;
}

/// mayfly writes non-ASCII text as it is, so \u stands only for control characters.
inline std::string field(const std::string& body, const std::string& key) {
  std::string value;
  for (size_t at = value_at(body, key) + 1; body.at(at) != '"'; ++at) {
    if (body[at] != '\\') {
      value += body[at];
    } else if (body.at(++at) == 'u') {
      value += static_cast<char>(std::stoi(body.substr(at + 1, 4), nullptr, 16));
      at += 4;
    } else {
      const size_t known = std::string("bfnrt").find(body[at]);
      value += known == std::string::npos ? body[at] : "\b\f\n\r\t"[known];
    }
  }
  return value;
}

/// The body, unless it tells of an error.
inline std::string checked(std::string body) {
  // NOLINTNEXTLINE(modernize-use-starts-ends-with): this header is C++17.
  if (body.compare(0, 9, "{\"error\":") != 0) return body;
  throw std::runtime_error("mayfly: " + field(body, "error"));
}

inline std::string encode(const std::string& text) {
  std::string encoded;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    encoded += {'%', "0123456789ABCDEF"[byte / 16], "0123456789ABCDEF"[byte % 16]};
  }
  return encoded;
}

/// "name=value&", or nothing for an empty value.
inline std::string parameter(const std::string& name, const std::string& value) {
  return value.empty() ? "" : name + "=" + encode(value) + "&";
}

inline std::string databases_path(const std::string& api) {
  return api.substr(api.rfind('/')) + "/databases";
}

inline std::string api_from_environment() {
  const char* api = std::getenv("MAYFLY_API");
  if (api != nullptr && *api != '\0') return api;
  throw std::runtime_error("mayfly: MAYFLY_API is not set; run this as `mayfly run -- COMMAND`");
}

inline void post(const std::string& api, const std::string& database, const std::string& action) {
  Socket socket(api);
  checked(socket.request("POST " + databases_path(api) + "/" + encode(database) + "/" + action));
}

}  // namespace detail

/// Puts a database back to its fixtures, or into a saved `state`, under the same name. Without the
/// gateway, its connections are ended. Everything here throws std::runtime_error.
inline void reset(const std::string& database, const std::string& state = "",
                  const std::string& api = detail::api_from_environment()) {
  detail::post(api, database, "reset?" + detail::parameter("to", state));
}

/// Saves what is committed in a database as `state`. Without the gateway, its connections are
/// ended.
inline void save(const std::string& database, const std::string& state,
                 const std::string& api = detail::api_from_environment()) {
  detail::post(api, database, "save?" + detail::parameter("as", state));
}

/// What a fresh database equals, if not the main database's fixtures.
struct From {
  std::string state{};     ///< A saved state.
  std::string database{};  ///< Or the fixtures of one of the further databases.
};

/// Holds a fresh database. It is given back by the destructor, or when the process dies.
class Database {
 public:
  Database() : Database(From()) {}
  explicit Database(const From& from) : Database(detail::api_from_environment(), from) {}

  explicit Database(const std::string& api, const From& from = {})
      : socket_(api),
        path_(detail::databases_path(api)),
        body_(detail::checked(
            socket_.request("POST " + path_ + "?" + detail::parameter("from", from.state) +
                            detail::parameter("database", from.database) + "until=close"))) {}

  Database(Database&&) noexcept = default;
  Database& operator=(Database&&) = delete;

  ~Database() {
    try {
      if (socket_.is_open()) socket_.request("DELETE " + path_ + "/" + name());
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): closing gives it back too.
    }
  }

  /// Gives it back now, to be kept as a failed test's. Returns a sentence on how to open it, which
  /// is empty if the test had dropped it.
  std::string keep(const std::string& label) {
    detail::Socket socket(std::move(socket_));
    const std::string answer = detail::checked(
        socket.request("DELETE " + path_ + "/" + name() + "?" + detail::parameter("keep", label)));
    return answer.empty() ? "" : detail::field(answer, "message");
  }

  /// For PQconnectdb() and most other drivers.
  [[nodiscard]] std::string url() const { return detail::field(body_, "url"); }
  [[nodiscard]] std::string name() const { return detail::field(body_, "name"); }
  [[nodiscard]] std::string host() const { return detail::field(body_, "host"); }
  [[nodiscard]] int port() const {
    return std::stoi(body_.substr(detail::value_at(body_, "port")));
  }
  [[nodiscard]] std::string user() const { return detail::field(body_, "user"); }
  [[nodiscard]] std::string password() const { return detail::field(body_, "password"); }

 private:
  detail::Socket socket_;
  std::string path_;
  std::string body_;
};

}  // namespace mayfly
