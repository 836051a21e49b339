#pragma once

#include <mutex>
#include <optional>

#include "formats/http_server.hpp"
#include "pool/pool.hpp"

namespace mayfly::sandbox {

/// Serves MAYFLY_API. The pool starts at the first request.
class LeaseApi {
 public:
  /// Its arguments must outlive it. Where the server has only a socket, so has this.
  LeaseApi(const postgres::Cluster& cluster, const postgres::Server& server,
           const snapshot::Snapshot& snapshot, postgres::Endpoint endpoint);
  /// This may wait for statements that are running, so stop the server after stop() and before it.
  ~LeaseApi() { stop(); }

  [[nodiscard]] const std::string& url() const { return url_; }

  void stop();

 private:
  class HeldLeases;

  formats::HttpResponse answer(const formats::HttpRequest& request, HeldLeases& held);
  formats::HttpResponse lease(bool until_close, HeldLeases& held);
  pool::Pool& pool();

  const postgres::Cluster& cluster_;
  const postgres::Server& server_;
  const snapshot::Snapshot& snapshot_;
  postgres::Endpoint endpoint_;
  std::string token_;
  std::string url_;
  std::mutex mutex_;
  bool stopped_ = false;
  std::optional<pool::Source> source_;
  std::optional<pool::Pool> pool_;
  std::optional<formats::HttpServer> http_;
};

}  // namespace mayfly::sandbox
