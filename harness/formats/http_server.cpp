#include "formats/http_server.hpp"

#include <sys/socket.h>

#include <array>
#include <boost/beast/http/error.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <optional>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "formats/json.hpp"
#include "os/signals.hpp"

namespace mayfly::formats {
namespace {

namespace http = boost::beast::http;

constexpr size_t request_limit = 8192;
constexpr size_t most_clients = 1024;
constexpr Seconds time_for_first_request{10};
constexpr Seconds time_to_read_refusal{1};

std::string decode_url_part(std::string text) {
  for (size_t at = text.find('%'); at != npos; at = text.find('%', at + 1)) {
    unsigned char byte = 0;
    const char* digits = text.data() + at + 1;
    if (at + 3 > text.size() || std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2 ||
        byte == 0) {
      throw Error("a % in a URL needs two hexadecimal digits other than 00; write % itself as %25");
    }
    text.replace(at, 3, 1, static_cast<char>(byte));
  }
  return text;
}

class Conversation {
 public:
  explicit Conversation(int socket) : socket_(socket) {}

  void serve(const HttpHandler& handler) {
    for (bool open = true; open;) {
      http::request_parser<http::string_body> parser;
      const auto error = read_request(parser);
      if (!error) return;
      const HttpResponse response = *error ? refusal(*error) : answer(parser.get(), handler);
      open = response.is_authorised && parser.get().keep_alive();
      if (!send_response(response, open)) return;
      if (!response.is_authorised) drain();
      deadline_.reset();
    }
  }

 private:
  /// Nothing if the connection ended first.
  std::optional<boost::system::error_code> read_request(
      http::request_parser<http::string_body>& parser) {
    parser.header_limit(request_limit);
    parser.body_limit(request_limit);
    boost::system::error_code error;
    while (!parser.is_done()) {
      if ((unread_.empty() || error == http::error::need_more) && !receive()) return std::nullopt;
      unread_.erase(0, parser.put(boost::asio::buffer(unread_), error));
      if (error && error != http::error::need_more) return error;
      if (error && unread_.size() > request_limit) return http::error::header_limit;
    }
    return error;
  }

  static HttpResponse answer(const http::request<http::string_body>& message,
                             const HttpHandler& handler) {
    HttpRequest request{std::string(message.method_string())};
    const std::string target(message.target());
    const size_t mark = std::min(target.find('?'), target.size());
    try {
      for (const auto& part : split(target.substr(0, mark), '/')) {
        if (!part.empty()) request.path.push_back(decode_url_part(part));
      }
      const std::string query = target.substr(std::min(mark + 1, target.size()));
      for (const auto& pair : split(replace_all(query, "+", " "), '&')) {
        if (pair.empty()) continue;
        const size_t equals = std::min(pair.find('='), pair.size());
        request.query[decode_url_part(pair.substr(0, equals))] =
            decode_url_part(pair.substr(std::min(equals + 1, pair.size())));
      }
    } catch (const Error& error) {
      return http_error(400, error.what());
    }
    return handler(request);
  }

  static HttpResponse refusal(const boost::system::error_code& error) {
    if (error != http::error::header_limit && error != http::error::body_limit) {
      return http_error(400, "this is not an HTTP request: " + error.message());
    }
    return http_error(
        error == http::error::body_limit ? 413 : 431,
        fmt::format("a request's header and body may each have {} bytes", request_limit));
  }

  bool receive() {
    if (deadline_) {
      const Seconds left = *deadline_ - Seconds(age_.seconds());
      if (left.count() <= 0 || !wait_for({{socket_}}, left)) return false;
    }
    std::array<char, 4096> buffer;
    const ssize_t count = recv(socket_, buffer.data(), buffer.size(), 0);
    if (count > 0) unread_.append(buffer.data(), static_cast<size_t>(count));
    return count > 0;
  }

  [[nodiscard]] bool send_response(const HttpResponse& response, bool stays_open) const {
    std::string text =
        fmt::format("HTTP/1.1 {} {}\r\nConnection: {}\r\n", response.status,
                    std::string(http::obsolete_reason(http::int_to_status(response.status))),
                    stays_open ? "keep-alive" : "close");
    if (!response.json.empty()) {
      text += fmt::format("Content-Type: application/json\r\nContent-Length: {}\r\n",
                          response.json.size());
    }
    text += "\r\n" + response.json;
    return send(socket_, text.data(), text.size(), MSG_NOSIGNAL) == std::ssize(text);
  }

  /// Closing with input unread would reset the connection before the client sees the answer.
  void drain() {
    shutdown(socket_, SHUT_WR);
    deadline_ = Seconds(age_.seconds()) + time_to_read_refusal;
    while (receive()) unread_.clear();
  }

  int socket_;
  std::string unread_;
  Stopwatch age_;
  std::optional<Seconds> deadline_ = time_for_first_request;
};

}  // namespace

HttpResponse http_error(unsigned status, const std::string& message, bool is_authorised) {
  return {status, Json(Json::Object{{"error", message}}).line(), is_authorised};
}

HttpServer::HttpServer(Fd listener, std::function<HttpHandler()> make_handler)
    : listener_(std::move(listener)),
      make_handler_(std::move(make_handler)),
      acceptor_([this] { accept_clients(); }) {}

HttpServer::~HttpServer() {
  stopping_ = true;
  shutdown(listener_.get(), SHUT_RDWR);
  acceptor_.join();
  for (const auto& client : clients_) shutdown(client.socket.get(), SHUT_RDWR);
}

void HttpServer::accept_clients() {
  while (!stopping_) {
    Fd socket(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    clients_.remove_if([](const Client& client) { return client.done.load(); });
    // Out of descriptors, the connection stays queued until another closes.
    if (!socket && !stopping_) wait_for({}, Seconds(0.01));
    if (!socket || clients_.size() >= most_clients) continue;
    Client& client = clients_.emplace_back();
    client.socket = std::move(socket);
    try {
      client.thread = std::jthread([this, &client] {
        Conversation(client.socket.get()).serve(make_handler_());
        shutdown(client.socket.get(), SHUT_RDWR);
        client.done = true;
      });
    } catch (const std::system_error&) {
      clients_.pop_back();
    }
  }
}

}  // namespace mayfly::formats
