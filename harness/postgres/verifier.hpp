#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace mayfly::postgres {

/// A SCRAM-SHA-256 verifier with one iteration in place of 4096, which would cost each connection
/// milliseconds. The password must be ASCII, as other text needs SASLprep.
std::string quick_verifier(std::string_view password, std::string_view salt);

/// The parts of a SCRAM-SHA-256 verifier, as pg_authid has it.
struct ScramVerifier {
  unsigned iterations = 0;
  std::string salt;
  std::string stored_key;
  std::string server_key;

  /// Nothing for any other text.
  static std::optional<ScramVerifier> read(std::string_view text);

  /// The server's signature of an exchange, if the client's `proof` is right. Both are in base64.
  [[nodiscard]] std::optional<std::string> sign_if_proven(std::string_view transcript,
                                                          std::string_view proof) const;
};

/// Whether a SCRAM or MD5 verifier was made from this password. An empty password is never right.
bool is_password_of(std::string_view verifier, std::string_view user, std::string_view password);

/// Whether `answer` is what a client that knows the password makes of an MD5 challenge.
bool is_md5_answer(std::string_view verifier, std::string_view salt, std::string_view answer);

std::string to_base64(std::string_view raw);

}  // namespace mayfly::postgres
