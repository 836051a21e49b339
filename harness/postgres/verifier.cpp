#include "postgres/verifier.hpp"

#include <fmt/core.h>
#include <nettle/base64.h>
#include <nettle/hmac.h>
#include <nettle/sha2.h>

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

std::string base64(std::string_view raw) {
  std::string encoded(BASE64_ENCODE_RAW_LENGTH(raw.size()), '\0');
  base64_encode_raw(encoded.data(), raw.size(), bytes(raw));
  return encoded;
}

}  // namespace

std::string quick_verifier(std::string_view password, std::string_view salt) {
  // RFC 5802's Hi() with one iteration.
  const std::string salted = hmac(password, std::string(salt).append("\0\0\0\1", 4));
  return fmt::format("SCRAM-SHA-256$1:{}${}:{}", base64(salt),
                     base64(sha256(hmac(salted, "Client Key"))),
                     base64(hmac(salted, "Server Key")));
}

}  // namespace mayfly::postgres
