#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace mayfly::inline base {

/// XXH3's 128 bits. It tells contents apart; it is no defence against an adversary.
struct Digest {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  auto operator<=>(const Digest&) const = default;
  [[nodiscard]] std::string hex() const;
};

Digest digest_of(std::string_view bytes);

/// A digest of bytes that arrive in pieces.
class Hasher {
 public:
  Hasher();
  ~Hasher();

  Hasher& add_bytes(std::string_view bytes);

  /// Adds a labelled value, framed so that no other sequence of fields gives the same bytes.
  Hasher& add_field(std::string_view label, std::string_view value);

  [[nodiscard]] Digest digest() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace mayfly::inline base
