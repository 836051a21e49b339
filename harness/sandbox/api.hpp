#pragma once

#include <optional>

#include "formats/http_server.hpp"
#include "formats/json.hpp"
#include "pool/databases.hpp"

namespace mayfly::sandbox {

/// Serves MAYFLY_API: the calls of pool::Databases, over HTTP.
class LeaseApi {
 public:
  /// `databases` must outlive it, and the destructor waits for the calls that are running. Clients
  /// are sent to `endpoint`. Where that is a socket, so is this. `patterns` are those of --env.
  LeaseApi(pool::Databases& databases, postgres::Endpoint endpoint, Environment patterns);

  /// Until then, clients wait.
  void serve();

  [[nodiscard]] const std::string& url() const { return url_; }

 private:
  class HeldLeases;

  formats::HttpResponse answer(const formats::HttpRequest& request, HeldLeases& held);
  formats::HttpResponse lease(const formats::HttpRequest& request, HeldLeases& held);
  [[nodiscard]] formats::HttpResponse done(const std::optional<pool::Kept>& kept) const;
  [[nodiscard]] formats::Json::Object address_of(const std::string& database) const;

  pool::Databases& databases_;
  postgres::Endpoint endpoint_;
  Environment patterns_;
  std::string token_;
  std::string url_;
  Fd listener_;
  std::optional<formats::HttpServer> http_;
};

}  // namespace mayfly::sandbox
