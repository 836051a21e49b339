#include "postgres/endpoint.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/strings.hpp"

namespace mayfly::postgres {
namespace {

std::string url_host(const std::string& host) {
  const bool ipv6 = !host.starts_with('/') && host.contains(":");
  return ipv6 ? "[" + host + "]" : percent_encode(host);
}

bool misleads_clients(std::string_view name) {
  constexpr std::array prefixes{"MAYFLY_API",
                                "PGHOSTADDR",
                                "PGSERVICE",
                                "PGSYSCONFDIR",
                                "PGPASSFILE",
                                "PGCLUSTER",
                                "PGSSL",
                                "PGGSS",
                                "PGKRB",
                                "PGREALM",
                                "PGREQUIRE",
                                "PGOAUTH",
                                "PGDATA",
                                "PGCHANNELBINDING",
                                "PGTARGETSESSIONATTRS",
                                "PGLOADBALANCEHOSTS",
                                "PGMINPROTOCOLVERSION",
                                "PGMAXPROTOCOLVERSION",
                                "MAYFLY_LOG",
                                "MAYFLY_KEEP_ON_FAILURE",
                                "MAYFLY_SERVER",
                                "MAYFLY_TEMPLATES"};
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](const char* prefix) { return name.starts_with(prefix); });
}

}  // namespace

std::string Endpoint::url() const {
  return fmt::format("postgresql://{}:{}@{}:{}/{}", percent_encode(user), percent_encode(password),
                     url_host(host), port, percent_encode(database));
}

std::string Endpoint::jdbc_url() const {
  return fmt::format("jdbc:postgresql://{}:{}/{}?user={}&password={}", url_host(host), port,
                     percent_encode(database), percent_encode(user), percent_encode(password));
}

Environment Endpoint::variables() const {
  return {{"PGHOST", host},         {"PGPORT", std::to_string(port)}, {"PGUSER", user},
          {"PGPASSWORD", password}, {"PGDATABASE", database},         {"PGSSLMODE", "disable"},
          {"DATABASE_URL", url()}};
}

Endpoint Endpoint::with_database(std::string name) const {
  return {host, port, user, password, std::move(name)};
}

std::string Endpoint::expand(std::string_view pattern) const {
  const std::map<std::string_view, std::string> values{
      {"url", url()},        {"jdbc_url", jdbc_url()},
      {"host", host},        {"port", std::to_string(port)},
      {"user", user},        {"password", password},
      {"database", database}};
  std::string expanded;
  for (size_t at = 0; at < pattern.size(); ++at) {
    const size_t end = pattern[at] == '{'
                           ? pattern.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", at + 1)
                           : std::string_view::npos;
    if (end == std::string_view::npos || end == at + 1 || pattern[end] != '}') {
      expanded += pattern[at];
      continue;
    }
    const std::string_view name = pattern.substr(at + 1, end - at - 1);
    const auto value = values.find(name);
    if (value == values.end()) {
      throw Error(
          "unknown placeholder {{{}}}; use {{url}}, {{jdbc_url}}, {{host}}, {{port}}, {{user}}, "
          "{{password}} or {{database}}",
          name);
    }
    expanded += value->second;
    at = end;
  }
  return expanded;
}

Environment steer_clients(Environment environment, const Environment& variables) {
  std::erase_if(environment, [](const auto& variable) { return misleads_clients(variable.first); });
  for (const auto& [name, value] : variables) environment[name] = value;
  return environment;
}

}  // namespace mayfly::postgres
