#include "os/digest.hpp"

#define XXH_INLINE_ALL
#include <fcntl.h>
#include <xxhash.h>

#include <array>

#include "os/error.hpp"
#include "os/signals.hpp"

namespace mayfly {

std::string Digest::hex() const {
  return fmt::format("{:016x}{:016x}", high, low);
}

Digest digest_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.high64, hash.low64};
}

Digest digest_of_file(const fs::path& path) {
  const Fd file = open_file(path, O_RDONLY);
  Hasher hasher;
  std::array<char, 65536> buffer;
  for (size_t block = 1;; ++block) {
    const ssize_t count = read(file.get(), buffer.data(), buffer.size());
    if (count < 0) throw_errno("cannot read {}", path.string());
    if (count == 0) return hasher.digest();
    hasher.add_bytes({buffer.data(), static_cast<size_t>(count)});
    if (block % 256 == 0) throw_if_interrupted();
  }
}

struct Hasher::State {
  XXH3_state_t xxh;
};

Hasher::Hasher() : state_(std::make_unique<State>()) {
  XXH3_128bits_reset(&state_->xxh);
}

Hasher::~Hasher() = default;

Hasher& Hasher::add_bytes(std::string_view bytes) {
  XXH3_128bits_update(&state_->xxh, bytes.data(), bytes.size());
  return *this;
}

Hasher& Hasher::add_field(std::string_view label, std::string_view value) {
  return add_bytes(fmt::format("{}:{}:", label.size(), value.size()))
      .add_bytes(label)
      .add_bytes(value);
}

Digest Hasher::digest() const {
  const XXH128_hash_t hash = XXH3_128bits_digest(&state_->xxh);
  return {hash.high64, hash.low64};
}

}  // namespace mayfly
