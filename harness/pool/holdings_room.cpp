// How Holdings makes room when the pool is full.

#include <algorithm>
#include <utility>

#include "pool/holdings.hpp"

namespace mayfly::pool {
namespace {

/// A named database is not reclaimed this soon after its last use, as its client may be connecting.
constexpr std::chrono::seconds time_to_connect{1};

}  // namespace

Lease Holdings::acquire(const Origin& origin, Pool::Purpose purpose) {
  for (const auto asked = Pool::Clock::now();;) {
    if (std::optional<Lease> lease = pool_.acquire(origin.stock, purpose)) return std::move(*lease);
    std::unique_lock lock(mutex_);
    const auto named = std::count_if(held_.begin(), held_.end(), [](const auto& each) {
      return each.second.kind == Kind::named;
    });
    // A suite with a name for each test always fills the pool, and must not lose what was kept.
    const bool named_first = std::cmp_greater(named, kept_.size() + most_kept);
    lock.unlock();
    if (give_back_dropped() || (named_first && reclaim_named()) || reclaim_kept() ||
        reclaim_named())
      continue;
    pool_.wait_for_room(*origin.stock, asked);
  }
}

/// Gives back the databases that clients have dropped. Returns whether there were any.
bool Holdings::give_back_dropped() {
  // Those that are held before the server is asked, as later ones would be missing from its answer.
  std::set<std::string> gone;
  std::unique_lock lock(mutex_);
  for (const auto& [name, held] : held_) {
    if (held.kind == Kind::named) gone.insert(held.lease.instance().oid);
  }
  for (const auto& lease : renamed_) gone.insert(lease.instance().oid);
  for (const auto& [kept, lease] : kept_) gone.insert(lease.instance().oid);
  lock.unlock();
  if (gone.empty()) return false;
  for (const auto& oid : catalog_.oids()) gone.erase(oid);
  const auto is_gone = [&](const Lease& lease) { return gone.contains(lease.instance().oid); };
  lock.lock();
  std::erase_if(held_, [&](const auto& each) { return is_gone(each.second.lease); });
  kept_.remove_if([&](const auto& each) { return is_gone(each.second); });
  renamed_.remove_if(is_gone);
  return !gone.empty();
}

/// Drops the named database without a connection that was used longest ago, if there is one.
bool Holdings::reclaim_named() {
  std::multimap<Pool::Clock::time_point, std::string> candidates;
  std::unique_lock lock(mutex_);
  for (const auto& [name, held] : held_) {
    if (held.kind == Kind::named && Pool::Clock::now() > held.last_used + time_to_connect)
      candidates.emplace(held.last_used, name);
  }
  lock.unlock();
  for (const auto& [last_used, name] : candidates) {
    const auto locked = names_.try_lock(name);
    if (!locked) continue;
    lock.lock();
    const auto held = held_.find(name);
    const bool is_as_it_was = held != held_.end() && held->second.last_used == last_used;
    const std::string oid = is_as_it_was ? held->second.lease.instance().oid : "";
    lock.unlock();
    if (!is_as_it_was) continue;
    if (frontend_ != nullptr && frontend_->has_sessions(name)) continue;
    if (!catalog_.is_unused(oid, name)) continue;
    catalog_.set_aside(oid, {new_database_name()});
    const std::lock_guard forgetting(mutex_);
    held_.erase(name);
    reclaimed_.insert(name);
    return true;
  }
  return false;
}

bool Holdings::reclaim_kept() {
  std::unique_lock lock(mutex_);
  if (kept_.empty()) return false;
  const auto [kept, lease] = std::move(kept_.front());
  kept_.pop_front();
  lock.unlock();
  catalog_.set_aside(lease.instance().oid, {new_database_name()});
  if (frontend_ != nullptr) frontend_->end_sessions(kept.name);
  return true;
}

}  // namespace mayfly::pool
