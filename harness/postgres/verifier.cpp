#include "postgres/verifier.hpp"

#include <fmt/core.h>
#include <nettle/base16.h>
#include <nettle/base64.h>
#include <nettle/hmac.h>
#include <nettle/md5.h>
#include <nettle/memops.h>
#include <nettle/pbkdf2.h>
#include <nettle/sha2.h>

#include <array>

#include "base/characters.hpp"
#include "base/strings.hpp"

// Nettle, because OpenSSL takes milliseconds to load and initialise.

namespace mayfly::postgres {
namespace {

const uint8_t* bytes(std::string_view text) {
  return reinterpret_cast<const uint8_t*>(text.data());
}

std::string hmac(std::string_view key, std::string_view message) {
  hmac_sha256_ctx context{};
  hmac_sha256_set_key(&context, key.size(), bytes(key));
  hmac_sha256_update(&context, message.size(), bytes(message));
  std::string digest(SHA256_DIGEST_SIZE, '\0');
  hmac_sha256_digest(&context, digest.size(), reinterpret_cast<uint8_t*>(digest.data()));
  return digest;
}

std::string sha256(std::string_view message) {
  sha256_ctx context{};
  sha256_init(&context);
  sha256_update(&context, message.size(), bytes(message));
  std::string digest(SHA256_DIGEST_SIZE, '\0');
  sha256_digest(&context, digest.size(), reinterpret_cast<uint8_t*>(digest.data()));
  return digest;
}

/// "md5" and the digest in hexadecimal.
std::string md5_form(std::string_view first, std::string_view second) {
  md5_ctx context{};
  md5_init(&context);
  md5_update(&context, first.size(), bytes(first));
  md5_update(&context, second.size(), bytes(second));
  std::array<uint8_t, MD5_DIGEST_SIZE> digest{};
  md5_digest(&context, digest.size(), digest.data());
  std::string hex(BASE16_ENCODE_LENGTH(digest.size()), '\0');
  base16_encode_update(hex.data(), digest.size(), digest.data());
  return "md5" + hex;
}

/// Empty for text that is not base64.
std::string from_base64(std::string_view encoded) {
  base64_decode_ctx context{};
  base64_decode_init(&context);
  std::string raw(BASE64_DECODE_LENGTH(encoded.size()), '\0');
  size_t size = 0;
  const int is_valid = base64_decode_update(&context, &size, reinterpret_cast<uint8_t*>(raw.data()),
                                            encoded.size(), encoded.data());
  return raw.substr(0, is_valid != 0 ? size : 0);
}

bool is_same_secret(std::string_view one, std::string_view other) {
  return one.size() == other.size() && memeql_sec(one.data(), other.data(), one.size()) != 0;
}

std::string scram_text(std::string_view password, std::string_view salt, unsigned iterations) {
  std::string salted(SHA256_DIGEST_SIZE, '\0');
  pbkdf2_hmac_sha256(password.size(), bytes(password), iterations, salt.size(), bytes(salt),
                     salted.size(), reinterpret_cast<uint8_t*>(salted.data()));
  return fmt::format("SCRAM-SHA-256${}:{}${}:{}", iterations, to_base64(salt),
                     to_base64(sha256(hmac(salted, "Client Key"))),
                     to_base64(hmac(salted, "Server Key")));
}

}  // namespace

std::string quick_verifier(std::string_view password, std::string_view salt) {
  return scram_text(password, salt, 1);
}

std::optional<ScramVerifier> ScramVerifier::read(std::string_view text) {
  if (!take(text, "SCRAM-SHA-256$")) return std::nullopt;
  const std::vector<std::string> parts = split(replace_all(text, "$", ":"), ':');
  const unsigned iterations = parse_number<unsigned>(parts.front()).value_or(0);
  if (parts.size() != 4 || iterations == 0) return std::nullopt;
  return {{iterations, from_base64(parts[1]), from_base64(parts[2]), from_base64(parts[3])}};
}

std::optional<std::string> ScramVerifier::sign_if_proven(std::string_view transcript,
                                                         std::string_view proof) const {
  std::string client_key = from_base64(proof);
  if (client_key.size() != SHA256_DIGEST_SIZE) return std::nullopt;
  memxor(client_key.data(), hmac(stored_key, transcript).data(), client_key.size());
  if (!is_same_secret(sha256(client_key), stored_key)) return std::nullopt;
  return to_base64(hmac(server_key, transcript));
}

bool is_password_of(std::string_view verifier, std::string_view user, std::string_view password) {
  const auto scram = ScramVerifier::read(verifier);
  return !password.empty() &&
         is_same_secret(verifier, scram ? scram_text(password, scram->salt, scram->iterations)
                                        : md5_form(password, user));
}

bool is_md5_answer(std::string_view verifier, std::string_view salt, std::string_view answer) {
  return take(verifier, "md5") && is_same_secret(md5_form(verifier, salt), answer);
}

std::string to_base64(std::string_view raw) {
  std::string encoded(BASE64_ENCODE_RAW_LENGTH(raw.size()), '\0');
  base64_encode_raw(encoded.data(), raw.size(), bytes(raw));
  return encoded;
}

}  // namespace mayfly::postgres
