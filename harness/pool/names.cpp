#include "pool/names.hpp"

#include <algorithm>

#include "base/random.hpp"
#include "base/strings.hpp"
#include "pool/errors.hpp"

namespace mayfly::pool {
namespace {

/// PostgreSQL cuts longer names short, so two of them could lead to one database.
constexpr size_t longest_name = 63;

/// Letters and digits from the end of the label, which is where a test's own name is.
std::string name_part(const std::string& label) {
  constexpr size_t most_characters = 40;
  std::string part;
  for (const char c : to_lower(label)) {
    const bool is_plain = (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
    if (is_plain || !part.ends_with('_')) part += is_plain ? c : '_';
  }
  if (part.ends_with('_')) part.pop_back();
  part.erase(0, part.size() - std::min(part.size(), most_characters));
  return part.empty() || part.starts_with('_') ? part : '_' + part;
}

}  // namespace

std::string new_database_name() {
  return "test_" + random_token(12);
}

std::string kept_database_name(size_t number, const std::string& label) {
  return fmt::format("failed_{}{}", number, name_part(label));
}

bool is_seeded(const snapshot::Seeded& seeded, const std::string& name) {
  return std::any_of(seeded.databases.begin(), seeded.databases.end(),
                     [&](const auto& image) { return image.name == name; });
}

std::string seeded_of_named(const snapshot::Seeded& seeded, const std::string& name) {
  if (is_seeded(seeded, name)) return "";
  std::string longest;
  for (const auto& image : seeded.databases) {
    if (name.starts_with(image.name + "__") && name.size() > image.name.size() + 2 &&
        image.name.size() > longest.size()) {
      longest = image.name;
    }
  }
  return longest;
}

void check_length(const std::string& name) {
  if (name.size() > longest_name) {
    throw BadName("the database name {} has {} bytes, and PostgreSQL allows {}; shorten it", name,
                  name.size(), longest_name);
  }
}

NameLocks::Lock NameLocks::lock(const std::string& name) {
  std::unique_lock guard(mutex_);
  unlocked_.wait(guard, [&] { return locked_.insert(name).second; });
  return {this, Unlock{name}};
}

NameLocks::Lock NameLocks::try_lock(const std::string& name) {
  const std::lock_guard guard(mutex_);
  return {locked_.insert(name).second ? this : nullptr, Unlock{name}};
}

bool NameLocks::is_locked(const std::string& name) {
  const std::lock_guard guard(mutex_);
  return locked_.contains(name);
}

void NameLocks::Unlock::operator()(NameLocks* locks) const {
  const std::lock_guard guard(locks->mutex_);
  locks->locked_.erase(name);
  locks->unlocked_.notify_all();
}

}  // namespace mayfly::pool
