#include "base/random.hpp"

#include <unistd.h>

#include <string_view>

#include "base/error.hpp"

namespace mayfly::inline base {

std::string random_token(size_t length) {
  constexpr std::string_view alphabet = "abcdefghijklmnopqrstuvwxyz234567";
  std::string token(length, '\0');
  if (getentropy(token.data(), length) != 0) throw_errno("cannot get random bytes");
  for (char& c : token) c = alphabet[static_cast<unsigned char>(c) % alphabet.size()];
  return token;
}

}  // namespace mayfly::inline base
