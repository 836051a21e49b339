#include "base/strings.hpp"
#include "bench/host.hpp"
#include "bench/scratch_space.hpp"
#include "bench/trial_steps.hpp"
#include "postgres/quote.hpp"

namespace mayfly::bench {
namespace {

constexpr const char* own_statements =
    "userid = (SELECT oid FROM pg_roles WHERE rolname = current_user) "
    "AND dbid IN (SELECT oid FROM pg_database "
    "WHERE datname = current_database() OR datname LIKE 'mayfly%')";

/// libpq cannot see the PG* variables in this process, so they are filled in here.
postgres::ConnectionKeywords keywords_from(const std::string& url) {
  postgres::ConnectionKeywords keywords = postgres::parse_connection_string(url);
  for (const auto& [name, value] : keywords) {
    if (name == "sslpassword" || name.ends_with("_secret") || name.starts_with("scram_")) {
      throw Error("{} would show in pgbench's arguments; put it in a service file", name);
    }
    // The rest of the password would be taken for an address, and shown as one.
    const bool is_address = name == "host" || name == "port" ||
                            (name == "dbname" && url.contains("://") && url.contains(value));
    if (is_address && value.find('@', name == "host" ? 1 : 0) != std::string::npos) {
      throw Error("the URL has a stray @ or /; in a password, write them as %40 and %2F");
    }
  }
  const auto inherit = [&](const std::string& keyword, const std::string& variable) {
    if (const auto value = inherited_variable(variable)) keywords.emplace(keyword, *value);
  };
  inherit("password", "PGPASSWORD");
  inherit("passfile", "PGPASSFILE");
  // A service's values beat the variables.
  if (!keywords.contains("service")) {
    inherit("dbname", "PGDATABASE");
    for (const char* variable : {"PGHOST", "PGPORT", "PGUSER", "PGSSLMODE", "PGSSLCERT", "PGSSLKEY",
                                 "PGSSLROOTCERT", "PGOPTIONS"}) {
      inherit(to_lower(variable + 2), variable);
    }
  }
  keywords.emplace("connect_timeout", "10");
  keywords.emplace("client_encoding", "UTF8");
  return keywords;
}

/// "host:5432/database".
std::string address_of(postgres::ConnectionKeywords keywords) {
  if (keywords.contains("service")) return "service " + keywords["service"];
  const std::string host = keywords[keywords.contains("host") ? "host" : "hostaddr"];
  return (host.empty() ? "the local socket" : host) +
         (keywords.contains("port") ? ":" + keywords["port"] : "") +
         (keywords.contains("dbname") ? "/" + keywords["dbname"] : "");
}

class ScratchSpaces : public Host {
 public:
  ScratchSpaces(ExistingServer options, const Workload& workload)
      : options_(std::move(options)), server_(keywords_from(options_.url)), workload_(workload) {}

  void add_variant(const VariantPlan& plan, results::Result& result) override {
    result.origin.postgresql = postgres::Connection(server_).reported("server_version");
    result.server = address_of(server_);
    std::optional<postgres::Connection> session;
    try {
      session.emplace(with_settings(server_, plan.settings));
    } catch (const Error& error) {
      const std::string_view reason = error.what();
      const size_t fatal = reason.rfind("FATAL:");
      throw Error("the server refuses this setting: {}; --sweep needs one that a session can SET",
                  trim(reason.substr(fatal == std::string_view::npos ? 0 : fatal + 6)));
    }
    results::Variant variant = inspect_variant(plan, *session);
    for (const auto& [name, value] : plan.settings) {
      variant.use += fmt::format("{}SET {} = {};", variant.use.empty() ? "" : "\n", name,
                                 postgres::quote_literal(value));
    }
    result.variants.push_back(std::move(variant));
  }

  void warm_up(const VariantPlan& plan, results::Variant& variant) override {
    trial(plan, &variant.details);
  }

  results::Trial run_trial(const VariantPlan& plan, results::Variant& /*variant*/) override {
    return trial(plan, nullptr);
  }

 private:
  results::Trial trial(const VariantPlan& plan, results::Details* details) const {
    ScratchSpace space(server_, options_.notify);
    if (const auto seed = workload_.seed(); !seed.empty()) {
      postgres::Connection connection(space.keywords());
      for (const auto& statement : seed) connection.query(statement);
    }
    space.apply(plan.settings);
    const Target target{.keywords = space.keywords(),
                        .sequence_cache = plan.sequence_cache.value_or(1)};
    return exercise(workload_, target, details, {server_, own_statements, options_.top_statements});
  }

  ExistingServer options_;
  postgres::ConnectionKeywords server_;
  const Workload& workload_;
};

}  // namespace

std::unique_ptr<Host> existing_server(ExistingServer options, const Workload& workload) {
  return std::make_unique<ScratchSpaces>(std::move(options), workload);
}

}  // namespace mayfly::bench
