#include "sandbox/password.hpp"

#include <fcntl.h>

#include <algorithm>

#include "os/random.hpp"
#include "os/text.hpp"
#include "postgres/quote.hpp"
#include "postgres/verifier.hpp"

namespace mayfly {
namespace {

constexpr size_t password_length = 26;
constexpr size_t salt_length = 16;

bool may_be_quick(const SandboxOptions& options, const std::string& password) {
  return options.network.is_local() &&
         std::all_of(password.begin(), password.end(), [](unsigned char c) { return c < 128; });
}

/// Always of one length.
std::string salted_verifier(const std::string& password) {
  return quick_verifier(password, random_token(salt_length));
}

void set_verifier(Connection& admin, const SandboxOptions& options, const std::string& verifier) {
  admin.query(fmt::format("ALTER ROLE {0} PASSWORD {2}; ALTER ROLE {1} PASSWORD {2}",
                          superuser_name, quote_identifier(options.user), quote_literal(verifier)));
}

}  // namespace

std::string choose_password(const SandboxOptions& options) {
  return options.password.empty() ? random_token(password_length) : options.password;
}

void set_password(Connection& admin, const SandboxOptions& options, const std::string& password) {
  set_verifier(
      admin, options,
      may_be_quick(options, password) ? salted_verifier(password) : admin.scram_verifier(password));
}

void blank_password(Connection& admin, const SandboxOptions& options, Snapshot::Notes& notes) {
  const std::string blank = salted_verifier(random_token(password_length));
  set_verifier(admin, options, blank);
  if (admin.query_value("SHOW data_checksums") != "off") return;
  notes["blank password"] = blank;
  notes["roles file"] = admin.query_value("SELECT pg_relation_filenode('pg_authid')");
}

bool fill_in_password(const Snapshot::Notes& notes, const Cluster& cluster,
                      const SandboxOptions& options, const std::string& password) {
  const std::string blank = note_of(notes, "blank password");
  if (blank.empty() || !may_be_quick(options, password)) return false;
  const fs::path name = fs::path(note_of(notes, "roles file")).filename();
  const Fd file = open_file(cluster.data() / "global" / name, O_RDWR | O_NOFOLLOW);
  const std::string pages = read_tail(file.get());
  if (!contains(pages, blank)) return false;
  write_at(file.get(), replace_all(pages, blank, salted_verifier(password)), 0);
  return true;
}

Endpoint client_endpoint(const Server& server, const SandboxOptions& options,
                         const std::string& password) {
  return {server.address().host, server.address().port, options.user, password, options.database};
}

}  // namespace mayfly
