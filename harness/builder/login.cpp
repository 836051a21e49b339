#include "builder/login.hpp"

#include <fcntl.h>

#include <algorithm>

#include "base/random.hpp"
#include "base/strings.hpp"
#include "postgres/quote.hpp"
#include "postgres/verifier.hpp"

namespace mayfly::builder {

namespace {

bool may_be_quick(const Login& login) {
  return login.is_local && std::all_of(login.password.begin(), login.password.end(),
                                       [](unsigned char c) { return c < 128; });
}

/// Always of one length.
std::string salted_verifier(const std::string& password) {
  constexpr size_t salt_length = 16;
  return postgres::quick_verifier(password, random_token(salt_length));
}

void set_verifier(postgres::Connection& admin, const std::string& user,
                  const std::string& verifier) {
  admin.query(fmt::format("ALTER ROLE {0} PASSWORD {2}; ALTER ROLE {1} PASSWORD {2}",
                          postgres::superuser_name, postgres::quote_identifier(user),
                          postgres::quote_literal(verifier)));
}

void check_plain_role(postgres::Connection& admin, const std::string& role) {
  const auto found =
      admin.query("SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE rolname = $1", {role});
  if (found.empty()) {
    throw Error(
        "--connect-as: there is no role {}; add a fixture that creates it and grants it what the "
        "application needs",
        role);
  }
  if (found[0][0] == "t") {
    throw Error(
        "--connect-as: {} is a superuser or has BYPASSRLS, so row security would not apply; name "
        "the role that the application uses",
        role);
  }
}

}  // namespace

postgres::Endpoint Login::endpoint(const postgres::Server& server,
                                   const std::string& database) const {
  return {server.address().host, server.address().port, connect_as.empty() ? user : connect_as,
          password, database};
}

std::string random_password() {
  return random_token(26);
}

void set_password(postgres::Connection& admin, const Login& login) {
  const std::string verifier =
      may_be_quick(login) ? salted_verifier(login.password) : admin.scram_verifier(login.password);
  set_verifier(admin, login.user, verifier);
  if (login.connect_as.empty()) return;
  check_plain_role(admin, login.connect_as);
  admin.query(fmt::format("ALTER ROLE {} LOGIN PASSWORD {} VALID UNTIL 'infinity'",
                          postgres::quote_identifier(login.connect_as),
                          postgres::quote_literal(verifier)));
}

std::optional<snapshot::BlankPassword> blank_password(postgres::Connection& admin,
                                                      const std::string& user) {
  const std::string blank = salted_verifier(random_password());
  set_verifier(admin, user, blank);
  if (admin.query_value("SHOW data_checksums") != "off") return std::nullopt;
  return {{blank, admin.query_value("SELECT pg_relation_filenode('pg_authid')")}};
}

bool fill_in_password(const snapshot::BlankPassword& blank, const postgres::Cluster& cluster,
                      const Login& login) {
  if (!may_be_quick(login) || !login.connect_as.empty()) return false;
  const fs::path name = fs::path(blank.roles_file).filename();
  const Fd file = open_file(cluster.data() / "global" / name, O_RDWR | O_NOFOLLOW);
  const std::string pages = read_tail(file.get());
  if (!pages.contains(blank.verifier)) return false;
  write_at(file.get(), replace_all(pages, blank.verifier, salted_verifier(login.password)), 0);
  return true;
}

}  // namespace mayfly::builder
