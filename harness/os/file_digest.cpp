#include "os/file_digest.hpp"

#include <fcntl.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "base/error.hpp"
#include "os/signals.hpp"

namespace mayfly::inline os {
namespace {

/// Its key is the file's identity XOR the digest, so an entry that is half written matches nothing.
struct RememberedDigest {
  Digest key;
  Digest digest;
};

using DigestBucket = std::array<RememberedDigest, 4>;
constexpr std::uint64_t digest_buckets = 1 << 15;

/// A file that changed less long ago may change again within the same tick of its file system's
/// clock, or be in the middle of one long write.
constexpr std::time_t settling_seconds = 2;

Digest operator^(const Digest& a, const Digest& b) {
  return {a.high ^ b.high, a.low ^ b.low};
}

Digest identity_of_file(const struct stat& status, std::string_view question) {
  const auto number = [](auto value) { return static_cast<std::uint64_t>(value); };
  const std::array facts{number(status.st_dev),          number(status.st_ino),
                         number(status.st_size),         number(status.st_mtim.tv_sec),
                         number(status.st_mtim.tv_nsec), number(status.st_ctim.tv_sec),
                         number(status.st_ctim.tv_nsec), digest_of(question).low};
  return digest_of({reinterpret_cast<const char*>(facts.data()), sizeof facts});
}

/// A network or shared folder may report a stale ctime, or make one up.
bool keeps_ctime(const char* path) {
  // ext2 to ext4, XFS, Btrfs, tmpfs, overlayfs, ZFS, F2FS and bcachefs.
  constexpr std::array<std::uint32_t, 8> types{0xef53,     0x58465342, 0x9123683e, 0x01021994,
                                               0x794c7630, 0x2fc12fc1, 0xf2f52010, 0xca451a4e};
  struct statfs system{};
  return statfs(path, &system) == 0 &&
         std::ranges::count(types, static_cast<std::uint32_t>(system.f_type)) > 0;
}

}  // namespace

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

DigestMemory::DigestMemory(const fs::path& table)
    : table_(open(table.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600)) {}

Digest DigestMemory::of_file(const fs::path& path) const {
  struct stat status{};
  if (!table_ || stat(path.c_str(), &status) != 0) return digest_of_file(path);
  return of(path.c_str(), status, "", [&] { return digest_of_file(path); });
}

Digest DigestMemory::of(const char* path, const struct stat& status, std::string_view question,
                        const std::function<Digest()>& compute) const {
  if (!table_) return compute();
  const Digest identity = identity_of_file(status, question);
  DigestBucket bucket{};
  const auto start = static_cast<off_t>(identity.low % digest_buckets * sizeof bucket);
  if (pread(table_.get(), &bucket, sizeof bucket, start) < 0) return compute();
  const std::time_t now = std::time(nullptr);
  // A full bucket gives up an entry at random, so that two files cannot keep evicting each other.
  size_t chosen = (identity.high + now) % bucket.size();
  for (size_t i = bucket.size(); i-- > 0;) {
    if ((bucket[i].key ^ bucket[i].digest) == identity) return bucket[i].digest;
    if (bucket[i].key == Digest()) chosen = i;
  }

  const Digest digest = compute();
  struct stat after{};
  if (now - status.st_ctim.tv_sec >= settling_seconds && keeps_ctime(path) &&
      stat(path, &after) == 0 && identity_of_file(after, question) == identity) {
    const RememberedDigest entry{identity ^ digest, digest};
    std::ignore = pwrite(table_.get(), &entry, sizeof entry,
                         start + static_cast<off_t>(chosen * sizeof entry));
  }
  return digest;
}

}  // namespace mayfly::inline os
