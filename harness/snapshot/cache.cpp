#include "snapshot/cache.hpp"

#include <fcntl.h>
#include <pwd.h>
#include <sys/stat.h>

#include <algorithm>

#include "os/environment.hpp"

namespace mayfly::snapshot {
namespace {

constexpr std::string_view whole = ".snapshot";
constexpr std::string_view partial = ".partial";
constexpr const char* lock_file = "mayfly.lock";
constexpr const char* digests_file = "mayfly.digests";
constexpr size_t key_length = 32;

std::uint32_t lock_slot(const std::string& key) {
  return static_cast<std::uint32_t>(digest_of(key).low >> 33);
}

/// The user's folder of caches; empty if there is no home.
fs::path cache_home() {
  if (const auto base = inherited_variable("XDG_CACHE_HOME")) return *base;
  const auto home = inherited_variable("HOME");
  return home ? fs::path(*home) / ".cache" : fs::path();
}

/// Whether the folder, or else the nearest one above it that exists, is someone else's.
bool is_another_users(fs::path folder) {
  struct stat status{};
  while (stat(folder.c_str(), &status) != 0 && folder.has_relative_path())
    folder = folder.parent_path();
  return status.st_uid != geteuid();
}

}  // namespace

fs::path default_cache_folder() {
  if (const auto folder = inherited_variable("MAYFLY_CACHE_DIR")) return *folder;
  const fs::path home = cache_home();
  if (home.empty()) return {};
  // Under `sudo -E`, root's private folders would shut the user out of their own cache.
  if (geteuid() != 0 || !is_another_users(home / "mayfly")) return home / "mayfly";
  const passwd* root = getpwuid(0);
  return root == nullptr ? fs::path() : fs::path(root->pw_dir) / ".cache/mayfly";
}

fs::path digest_table(const CacheOptions& options) {
  return options.folder.empty() ? fs::path() : options.folder / digests_file;
}

std::optional<Snapshot> Cache::find(const std::string& key) const {
  Fd file(open(path_of(key, whole).c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return std::nullopt;
  futimens(file.get(), nullptr);
  try {
    return Snapshot(std::move(file));
  } catch (const DamagedSnapshot&) {
    discard(key);
    throw;
  }
}

FileLock Cache::lock(const std::string& key) const {
  make_private_directories(options_.folder);
  return FileLock::acquire(options_.folder / lock_file, lock_slot(key));
}

Cache::Draft::Draft(const Cache& cache, std::string key, const fs::path& data, Manifest manifest)
    : cache_(cache), key_(std::move(key)) {
  const fs::path path = cache_.path_of(key_, partial);
  try {
    packing_.emplace(data, std::move(manifest),
                     open_file(path, O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW));
  } catch (...) {
    unlink(path.c_str());
    throw;
  }
}

Cache::Draft::~Draft() {
  if (packing_) unlink(cache_.path_of(key_, partial).c_str());
}

Snapshot Cache::Draft::publish() {
  // There is no fsync: after a power cut the checksums fail, and the snapshot is rebuilt.
  Snapshot snapshot = packing_->finish();
  const fs::path path = cache_.path_of(key_, partial);
  if (rename(path.c_str(), cache_.path_of(key_, whole).c_str()) != 0) {
    throw_errno("cannot rename {}", path.string());
  }
  packing_.reset();
  cache_.prune();
  return snapshot;
}

void Cache::discard(const std::string& key) const {
  unlink(path_of(key, whole).c_str());
}

std::vector<std::string> Cache::variants(const std::string& key) {
  return {key, digest_of(key + "2").hex(), digest_of(key + "3").hex(), digest_of(key + "4").hex()};
}

void Cache::set_aside(const std::string& key) const {
  const auto names = variants(key);
  for (size_t i = names.size() - 1; i > 0; --i)
    rename(path_of(names[i - 1], whole).c_str(), path_of(names[i], whole).c_str());
}

std::vector<Cache::Entry> Cache::entries() const {
  std::vector<Entry> found;
  for (const auto& key : keys(whole)) {
    const fs::path path = path_of(key, whole);
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) continue;
    const auto used = std::chrono::system_clock::from_time_t(status.st_mtim.tv_sec) +
                      std::chrono::microseconds(status.st_mtim.tv_nsec / 1000);
    found.push_back({key, path, static_cast<std::uint64_t>(status.st_size), used});
  }
  std::sort(found.begin(), found.end(),
            [](const auto& a, const auto& b) { return a.used > b.used; });
  return found;
}

std::optional<Manifest> Cache::manifest_of(const Entry& entry) {
  try {
    return Snapshot(open_file(entry.path, O_RDONLY)).manifest();
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::vector<Cache::Entry> Cache::prune() const {
  std::vector<Entry> excess;
  std::uint64_t total = 0;
  for (const auto& entry : entries()) {
    const bool is_latest = total == 0;
    total += entry.bytes;
    if (!is_latest && total > options_.limit) excess.push_back(entry);
  }
  return remove(std::move(excess));
}

std::vector<Cache::Entry> Cache::clear() const {
  unlink(digest_table(options_).c_str());
  return remove(entries());
}

std::vector<Cache::Entry> Cache::remove(std::vector<Entry> entries) const {
  for (const auto& key : keys(partial)) {
    if (const auto idle = FileLock::try_acquire(options_.folder / lock_file, lock_slot(key))) {
      unlink(path_of(key, partial).c_str());
    }
  }
  for (const auto& entry : entries) {
    if (unlink(entry.path.c_str()) != 0 && errno != ENOENT) {
      throw_errno("cannot delete {}", entry.path.string());
    }
  }
  return entries;
}

fs::path Cache::path_of(const std::string& key, std::string_view suffix) const {
  return options_.folder / (key + std::string(suffix));
}

std::vector<std::string> Cache::keys(std::string_view suffix) const {
  std::vector<std::string> found;
  for (const auto& name : list_names(options_.folder)) {
    if (name.find_first_not_of("0123456789abcdef") == key_length &&
        name.substr(key_length) == suffix) {
      found.push_back(name.substr(0, key_length));
    }
  }
  return found;
}

}  // namespace mayfly::snapshot
