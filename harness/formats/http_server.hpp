#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <string>
#include <thread>

#include "os/fd.hpp"

namespace mayfly::formats {

struct HttpRequest {
  std::string method;
  std::string target;
};

struct HttpResponse {
  unsigned status = 200;
  std::string json;
  /// The client has shown that it may be here. Others get one answer and little time.
  bool welcome = false;
};

/// A response whose body is {"error": message}.
HttpResponse http_error(unsigned status, const std::string& message, bool welcome = false);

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
