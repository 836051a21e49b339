#include "gateway/authentication.hpp"

#include <algorithm>

#include "base/characters.hpp"
#include "base/random.hpp"
#include "base/strings.hpp"
#include "os/listener.hpp"
#include "postgres/access.hpp"
#include "postgres/initdb.hpp"
#include "postgres/verifier.hpp"

namespace mayfly::gateway {
namespace {

/// The codes of the server's Authentication messages.
enum Method : size_t { plain = 3, md5 = 5, sasl = 10, sasl_continue = 11, sasl_final = 12 };

constexpr std::string_view scram_mechanism = "SCRAM-SHA-256";

void send_method(Peer& client, Method method, std::string_view data) {
  client.send(Writer(reply::authentication).int32(method).bytes(data).done());
}

std::string ask(Peer& client, Method method, std::string_view data = "") {
  constexpr size_t longest_answer = 65535;
  send_method(client, method, data);
  client.await_input(header_size, login_timeout);
  const Header header = read_header(client.input()).value_or(Header{});
  // A client that has no password gives up here, and may say so.
  if (header.type == request::terminate) throw Disconnected();
  if (header.type != request::password || header.size > longest_answer) {
    throw ClientError("08P01", "expected a password message");
  }
  client.await_input(header.size, login_timeout);
  return std::string(client.take(header.size).substr(header_size));
}

bool passes_md5(Peer& client, const std::string& verifier) {
  const std::string salt = random_token(4);
  return postgres::is_md5_answer(verifier, salt, Reader(ask(client, md5, salt)).text());
}

bool passes_scram(Peer& client, const std::string& verifier) {
  const std::string first = ask(client, sasl, std::string(scram_mechanism).append(2, '\0'));
  Reader reader(first);
  if (reader.text() != scram_mechanism) return false;
  ScramExchange exchange(verifier);
  const std::string challenge = exchange.challenge(reader.value().value_or(""));
  const auto verdict = exchange.verdict(ask(client, sasl_continue, challenge));
  if (verdict) send_method(client, sasl_final, *verdict);
  return verdict.has_value();
}

/// An SQL expression for text from a client that has not logged in, and may not be valid UTF-8.
std::string bytes_literal(std::string_view text) {
  return fmt::format("decode('{}', 'base64')", postgres::to_base64(text));
}

}  // namespace

void Authenticator::check(Peer& client, const std::string& user) {
  const PeerPlace place = place_of_peer(client.fd());
  if (place == PeerPlace::elsewhere && user == postgres::superuser_name && !remote_superuser_) {
    throw ClientError("28000", "{} may log in only from the machine that mayfly runs on", user);
  }
  const Role role = role_of(user);
  const bool passes = place == PeerPlace::unix_socket ||
                      (place == PeerPlace::loopback ? passes_plain(client, user, role.verifier)
                       : role.verifier.starts_with("md5") ? passes_md5(client, role.verifier)
                                                          : passes_scram(client, role.verifier));
  if (!passes) throw ClientError("28P01", "password authentication failed for user \"{}\"", user);
  // The server would refuse too, but by then a database may have been made for the client.
  if (!role.may_log_in) {
    throw ClientError("28000", "role \"{}\" does not exist or is not permitted to log in", user);
  }
}

Authenticator::Role Authenticator::role_of(const std::string& user) {
  const postgres::Rows rows = query(
      "SELECT CASE WHEN rolvaliduntil < now() THEN '' ELSE rolpassword END, rolcanlogin "
      "FROM pg_authid WHERE convert_to(rolname, getdatabaseencoding()) = " +
      bytes_literal(user));
  return rows.empty() ? Role{} : Role{rows[0][0], rows[0][1] == "t"};
}

bool Authenticator::passes_plain(Peer& client, const std::string& user,
                                 const std::string& verifier) {
  const std::string password(Reader(ask(client, plain)).text());
  if (postgres::is_password_of(verifier, user, password)) return true;
  if (std::all_of(password.begin(), password.end(), [](unsigned char c) { return c < 128; })) {
    return false;
  }
  // A SCRAM verifier is made from the password's normal form, which the server can give.
  try {
    const std::string sql =
        "SELECT normalize(convert_from(" + bytes_literal(password) + ", 'UTF8'), NFKC)";
    return postgres::is_password_of(verifier, user, query(sql).at(0).at(0));
  } catch (const postgres::SqlError&) {
    return false;
  }
}

postgres::Rows Authenticator::query(const std::string& sql) {
  const std::lock_guard lock(mutex_);
  // A test may end the session at any moment, or reset its database.
  for (int tries_left = 5;; --tries_left) {
    try {
      if (!admin_) admin_ = postgres::connect_as_admin(server_, "postgres");
      return admin_->query(sql);
    } catch (const Error&) {
      if (tries_left == 0 || (admin_ && admin_->is_open())) throw;
      admin_.reset();
    }
  }
}

std::string ScramExchange::challenge(std::string_view client_first) {
  std::string_view bare = client_first;
  const bool has_header = take(bare, "n,,") || take(bare, "y,,");
  const std::vector<std::string> fields = split(bare, ',');
  if (!has_header || fields.size() < 2 || !fields[0].starts_with("n=") ||
      !fields[1].starts_with("r=")) {
    throw ClientError("08P01", "malformed SCRAM message");
  }
  const auto known = postgres::ScramVerifier::read(verifier_);
  const std::string nonce = fields[1] + random_token(26);
  std::string answer = fmt::format("{},s={},i={}", nonce,
                                   postgres::to_base64(known ? known->salt : random_token(16)),
                                   known ? known->iterations : 4096);
  expected_start_ = fmt::format("c={},{},", postgres::to_base64(client_first.substr(0, 3)), nonce);
  transcript_ = fmt::format("{},{},", bare, answer);
  return answer;
}

std::optional<std::string> ScramExchange::verdict(std::string_view client_final) const {
  const auto known = postgres::ScramVerifier::read(verifier_);
  const size_t proof_at = client_final.rfind(",p=");
  if (!known || proof_at == npos || !client_final.starts_with(expected_start_)) return std::nullopt;
  const std::string transcript = transcript_ + std::string(client_final.substr(0, proof_at));
  const auto signature = known->sign_if_proven(transcript, client_final.substr(proof_at + 3));
  if (!signature) return std::nullopt;
  return "v=" + *signature;
}

}  // namespace mayfly::gateway
