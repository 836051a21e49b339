#pragma once

#include <mutex>
#include <optional>

#include "os/http_server.hpp"
#include "sandbox/pool/pool.hpp"

namespace mayfly {

/// Serves MAYFLY_API. The pool starts at the first request.
class LeaseApi {
 public:
  /// Its arguments must outlive it. Where the server has only a socket, so has this.
  LeaseApi(const Cluster& cluster, const Server& server, const Snapshot& snapshot,
           Endpoint endpoint);
  /// This may wait for statements that are running, so stop the server after stop() and before it.
  ~LeaseApi() { stop(); }

  [[nodiscard]] const std::string& url() const { return url_; }

  void stop();

 private:
  class HeldLeases;

  HttpResponse answer(const HttpRequest& request, HeldLeases& held);
  HttpResponse lease(bool until_close, HeldLeases& held);
  Pool& pool();

  const Cluster& cluster_;
  const Server& server_;
  const Snapshot& snapshot_;
  Endpoint endpoint_;
  std::string token_;
  std::string url_;
  std::mutex mutex_;
  bool stopped_ = false;
  std::optional<Source> source_;
  std::optional<Pool> pool_;
  std::optional<HttpServer> http_;
};

}  // namespace mayfly
