#include "sandbox/api.hpp"

#include <nettle/memops.h>

#include <nlohmann/json.hpp>
#include <set>

#include "base/random.hpp"
#include "base/strings.hpp"
#include "os/listener.hpp"
#include "pool/isolation.hpp"

namespace mayfly::sandbox {

/// The leases that end when one connection closes.
class LeaseApi::HeldLeases {
 public:
  HeldLeases() = default;
  HeldLeases(const HeldLeases&) = delete;
  HeldLeases& operator=(const HeldLeases&) = delete;
  ~HeldLeases() {
    for (const auto& name : names_) pool_->release(name);
  }

  void add(pool::Pool& pool, const std::string& name) {
    pool_ = &pool;
    names_.insert(name);
  }
  void remove(const std::string& name) { names_.erase(name); }

 private:
  pool::Pool* pool_ = nullptr;
  std::set<std::string> names_;
};

LeaseApi::LeaseApi(const postgres::Cluster& cluster, const postgres::Server& server,
                   const snapshot::Snapshot& snapshot, postgres::Endpoint endpoint)
    : cluster_(cluster),
      server_(server),
      snapshot_(snapshot),
      endpoint_(std::move(endpoint)),
      token_(random_token(26)) {
  Fd listener;
  if (endpoint_.host.starts_with('/')) {
    const std::string path = endpoint_.host + "/api";
    listener = listen_at(path);
    url_ = fmt::format("http+unix://{}/{}", percent_encode(path), token_);
  } else {
    listener = listen_on_loopback();
    url_ = fmt::format("http://127.0.0.1:{}/{}", port_of(listener), token_);
  }
  http_.emplace(std::move(listener), [this]() -> formats::HttpHandler {
    return [this, held = std::make_shared<HeldLeases>()](const formats::HttpRequest& request) {
      try {
        return answer(request, *held);
      } catch (const pool::PoolExhausted& error) {
        return formats::http_error(503, error.what(), true);
      } catch (const std::exception& error) {
        return formats::http_error(500, error.what(), true);
      }
    };
  });
}

void LeaseApi::stop() {
  const std::lock_guard lock(mutex_);
  stopped_ = true;
  if (pool_) pool_->stop();
}

formats::HttpResponse LeaseApi::answer(const formats::HttpRequest& request, HeldLeases& held) {
  const auto path_and_query = split(request.target, '?');
  auto parts = split(path_and_query.front(), '/');
  std::erase(parts, "");
  if (parts.empty() || parts[0].size() != token_.size() ||
      memeql_sec(parts[0].data(), token_.data(), token_.size()) == 0) {
    return formats::http_error(403, "wrong token; use the whole of $MAYFLY_API");
  }
  const bool is_known = (parts.size() == 2 || parts.size() == 3) && parts[1] == "databases";
  if (!is_known || request.method != (parts.size() == 2 ? "POST" : "DELETE")) {
    // An answer to HEAD must have no body, so that connection cannot go on.
    return formats::http_error(
        is_known ? 405 : 404, "use POST $MAYFLY_API/databases or DELETE $MAYFLY_API/databases/NAME",
        request.method != "HEAD");
  }
  if (parts.size() == 2) {
    const std::string query = path_and_query.size() > 1 ? path_and_query[1] : "";
    if (query.empty() || query == "until=close") return lease(!query.empty(), held);
    return formats::http_error(400, "the only query is ?until=close", true);
  }
  held.remove(parts[2]);
  if (pool().release(parts[2])) return {.status = 204, .welcome = true};
  return formats::http_error(404, "no database of that name is handed out", true);
}

formats::HttpResponse LeaseApi::lease(bool until_close, HeldLeases& held) {
  const postgres::Endpoint fresh = endpoint_.with_database(pool().acquire());
  if (until_close) held.add(*pool_, fresh.database);
  const nlohmann::ordered_json body{{"name", fresh.database}, {"url", fresh.url()},
                                    {"host", fresh.host},     {"port", fresh.port},
                                    {"user", fresh.user},     {"password", fresh.password}};
  return {201, body.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n", true};
}

pool::Pool& LeaseApi::pool() {
  const std::lock_guard lock(mutex_);
  if (stopped_) throw Error("mayfly is stopping");
  if (!pool_)
    pool_.emplace(source_.emplace(
        cluster_, server_,
        pool::origin_of(snapshot_, snapshot_.manifest().seeded->databases.front(), cluster_)));
  return *pool_;
}

}  // namespace mayfly::sandbox
