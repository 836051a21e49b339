#include "sandbox/api.hpp"

#include <nettle/memops.h>

#include <algorithm>
#include <set>

#include "base/random.hpp"
#include "base/strings.hpp"
#include "os/listener.hpp"
#include "postgres/access.hpp"

namespace mayfly::sandbox {
namespace {

constexpr const char* api_usage =
    "use POST $MAYFLY_API/databases, DELETE $MAYFLY_API/databases/NAME, or POST "
    "$MAYFLY_API/databases/NAME/reset or /save";

/// The values of the parameters `names`, which are empty for those that are not given. Any other
/// parameter is refused, as a misspelt one would otherwise give the wrong database.
std::vector<std::string> query_values(const formats::HttpRequest& request,
                                      const std::vector<std::string>& names) {
  std::vector<std::string> values(names.size());
  for (const auto& [name, value] : request.query) {
    const auto found = std::find(names.begin(), names.end(), name);
    if (found == names.end()) {
      throw pool::BadName("this request has no parameter {}; it takes {}", name, join(names, ", "));
    }
    if (value.empty()) throw pool::BadName("the parameter {} needs a value", name);
    values[found - names.begin()] = value;
  }
  return values;
}

}  // namespace

/// The leases that end when one connection closes.
class LeaseApi::HeldLeases {
 public:
  explicit HeldLeases(pool::Databases& databases) : databases_(databases) {}
  HeldLeases(const HeldLeases&) = delete;
  HeldLeases& operator=(const HeldLeases&) = delete;
  ~HeldLeases() {
    for (const auto& name : names) {
      try {
        databases_.release(name);
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it was given back another way.
      }
    }
  }

  std::set<std::string> names;

 private:
  pool::Databases& databases_;
};

LeaseApi::LeaseApi(pool::Databases& databases, postgres::Endpoint endpoint, Environment patterns)
    : databases_(databases),
      endpoint_(std::move(endpoint)),
      patterns_(std::move(patterns)),
      token_(random_token(26)) {
  if (endpoint_.host.starts_with('/')) {
    const std::string path = endpoint_.host + "/api";
    listener_ = listen_at(path);
    url_ = fmt::format("http+unix://{}/{}", percent_encode(path), token_);
  } else {
    listener_ = listen_on_loopback();
    url_ = fmt::format("http://127.0.0.1:{}/{}", port_of(listener_), token_);
  }
}

void LeaseApi::serve() {
  http_.emplace(std::move(listener_), [this]() -> formats::HttpHandler {
    return [this, held = std::make_shared<HeldLeases>(databases_)](const auto& request) {
      try {
        return answer(request, *held);
      } catch (const pool::BadName& error) {
        return formats::http_error(400, error.what(), true);
      } catch (const pool::NotFound& error) {
        return formats::http_error(404, error.what(), true);
      } catch (const pool::Refused& error) {
        return formats::http_error(409, error.what(), true);
      } catch (const pool::PoolExhausted& error) {
        return formats::http_error(503, error.what(), true);
      } catch (const std::exception& error) {
        return formats::http_error(500, error.what(), true);
      }
    };
  });
}

formats::HttpResponse LeaseApi::answer(const formats::HttpRequest& request, HeldLeases& held) {
  const std::vector<std::string>& path = request.path;
  if (path.empty() || path[0].size() != token_.size() ||
      memeql_sec(path[0].data(), token_.data(), token_.size()) == 0) {
    return formats::http_error(403, "wrong token; use the whole of $MAYFLY_API");
  }
  const bool is_known =
      path.size() >= 2 && path[1] == "databases" &&
      (path.size() <= 3 || (path.size() == 4 && (path[3] == "reset" || path[3] == "save")));
  if (!is_known || request.method != (path.size() == 3 ? "DELETE" : "POST")) {
    // An answer to HEAD must have no body, so that connection cannot go on.
    return formats::http_error(is_known ? 405 : 404, api_usage, request.method != "HEAD");
  }
  if (path.size() == 2) return lease(request, held);
  const std::string& name = path[2];
  if (path.size() == 3) {
    const std::string keep_as = query_values(request, {"keep"})[0];
    held.names.erase(name);
    return done(databases_.release(name, keep_as));
  }
  if (path[3] == "reset") {
    const auto values = query_values(request, {"to", "keep"});
    return done(databases_.reset(name, values[0], values[1]));
  }
  const std::string state = query_values(request, {"as"})[0];
  if (state.empty()) throw pool::BadName("give the state a name, with ?as=NAME");
  databases_.save(name, state);
  return done(std::nullopt);
}

formats::HttpResponse LeaseApi::lease(const formats::HttpRequest& request, HeldLeases& held) {
  const auto values = query_values(request, {"database", "from", "until"});
  const std::string& until = values[2];
  if (!until.empty() && until != "close") throw pool::BadName("until can only be close");
  const std::string name = databases_.lease(values[0], values[1]);
  if (!until.empty()) held.names.insert(name);
  return {201, formats::Json(address_of(name)).line(), true};
}

formats::HttpResponse LeaseApi::done(const std::optional<pool::Kept>& kept) const {
  if (!kept) return {.status = 204, .is_authorised = true};
  formats::Json::Object body = address_of(kept->name);
  body.emplace_back("label", kept->label);
  body.emplace_back(
      "message",
      fmt::format("its database is kept as {0} until this server stops; to open it, use `mayfly "
                  "exec -- psql -d {0}` with a server from `mayfly start`, or set keep_on_failure",
                  kept->name));
  return {200, formats::Json(std::move(body)).line(), true};
}

formats::Json::Object LeaseApi::address_of(const std::string& database) const {
  const postgres::Endpoint address = endpoint_.with_database(database);
  return {{"name", address.database},
          {"url", address.url()},
          {"host", address.host},
          {"port", address.port},
          {"user", address.user},
          {"password", address.password},
          {"gateway", databases_.has_frontend()},
          {"variables", postgres::client_variables(address, patterns_)}};
}

}  // namespace mayfly::sandbox
