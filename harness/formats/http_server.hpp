#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "os/fd.hpp"

namespace mayfly::formats {

struct HttpRequest {
  std::string method;
  std::vector<std::string> path;             ///< Its parts that are not empty, decoded.
  std::map<std::string, std::string> query;  ///< Decoded.
};

struct HttpResponse {
  unsigned status = 200;
  std::string json;
  /// The client has shown the token. Any other connection is closed after this answer.
  bool is_authorised = false;
};

/// A response whose body is {"error": message}.
HttpResponse http_error(unsigned status, const std::string& message, bool is_authorised = false);

/// Serves one connection, and is destroyed when it closes. It must not throw.
using HttpHandler = std::function<HttpResponse(const HttpRequest&)>;

/// HTTP/1.1 with a thread for each connection, so a client that stalls delays only itself.
class HttpServer {
 public:
  HttpServer(Fd listener, std::function<HttpHandler()> make_handler);
  /// Closes every connection, and waits for the handlers that are running.
  ~HttpServer();

 private:
  struct Client {
    Fd socket;
    std::atomic<bool> done = false;
    std::jthread thread;
  };

  void accept_clients();

  Fd listener_;
  std::function<HttpHandler()> make_handler_;
  std::atomic<bool> stopping_ = false;
  std::list<Client> clients_;
  std::thread acceptor_;
};

}  // namespace mayfly::formats
