#include "pool/holdings.hpp"

#include <algorithm>
#include <utility>

#include "postgres/access.hpp"
#include "postgres/quote.hpp"

namespace mayfly::pool {
namespace {

/// The database for the pool's own sessions, which must not be one that tests reset.
std::string make_home(const postgres::Server& server, const snapshot::Seeded& seeded) {
  if (!is_seeded(seeded, "postgres")) return "postgres";
  const std::string home = "mayfly_pool";
  postgres::Connection admin = postgres::connect_as_admin(server, "postgres");
  if (admin.query("SELECT FROM pg_database WHERE datname = $1", {home}).empty())
    admin.query(postgres::create_database_sql(home, "template0", server.major()));
  return home;
}

}  // namespace

Holdings::Holdings(const postgres::Cluster& cluster, const postgres::Server& server,
                   const snapshot::Snapshot& snapshot, snapshot::DeferredFiles* deferred,
                   Frontend* frontend)
    : seeded_(*snapshot.manifest().seeded),
      frontend_(frontend),
      home_(make_home(server, seeded_)),
      catalog_(cluster, server, home_, deferred),
      pool_(cluster.folder),
      origins_(cluster, snapshot, deferred, catalog_, pool_) {}

std::string Holdings::lease(const std::string& database, const std::string& state) {
  Origin origin = origins_.fixtures(database.empty() ? seeded_.databases.front().name : database);
  if (!state.empty()) {
    const Origin saved = origins_.state(state);
    origin.stock = saved.stock;
    if (database.empty() && !saved.seeded.empty()) origin.seeded = saved.seeded;
  }
  Lease lease = install(origin, "").lease;
  std::string name = lease.instance().name;
  hold(name, {std::move(lease), Kind::leased, origin.seeded});
  return name;
}

std::optional<Kept> Holdings::release(const std::string& name, const std::string& keep_as) {
  const auto locked = names_.lock(name);
  // A named database that its client has renamed is no longer the one that is meant.
  const bool is_named = !seeded_of_named(seeded_, name).empty();
  const std::string named_oid = is_named ? catalog_.oid_of(name) : "";
  std::optional<Lease> lease;
  {
    const std::lock_guard lock(mutex_);
    const auto held = held_.find(name);
    const auto kept = std::find_if(kept_.begin(), kept_.end(),
                                   [&](const auto& each) { return each.first.name == name; });
    if (held != held_.end() && is_named && held->second.lease.instance().oid != named_oid) {
      renamed_.push_back(std::move(held_.extract(held).mapped().lease));
    } else if (held != held_.end() && held->second.kind != Kind::other) {
      lease.emplace(std::move(held_.extract(held).mapped().lease));
    } else if (kept != kept_.end()) {
      lease.emplace(std::move(kept->second));
      kept_.erase(kept);
    } else if (reclaimed_.erase(name) == 0) {
      throw NotFound("no database of that name is handed out");
    }
  }
  if (!lease) return std::nullopt;
  const Aside aside = aside_for(keep_as);
  catalog_.set_aside(lease->instance().oid, aside);
  if (frontend_ != nullptr) frontend_->end_sessions(name);
  // Its holder may have dropped it, and then there is nothing to keep.
  if (aside.stays_open && catalog_.oid_of(aside.name).empty()) return std::nullopt;
  return keep_or_drop(std::move(*lease), aside, keep_as);
}

void Holdings::open(const std::string& name) {
  check_length(name);
  const auto locked = names_.lock(name);
  open_locked(name);
}

void Holdings::open_locked(const std::string& name) {
  const bool exists = !catalog_.oid_of(name).empty();
  {
    const std::lock_guard lock(mutex_);
    if (exists) {
      reclaimed_.erase(name);
      if (const auto held = held_.find(name); held != held_.end())
        held->second.last_used = Pool::Clock::now();
      return;
    }
    if (reclaimed_.contains(name)) {
      throw NotFound(
          "the database {0} was dropped to make room while it had no connection; drop those that "
          "tests have finished with, or make this one anew with `mayfly reset --database {0}`",
          name);
    }
  }
  const std::string seeded = seeded_of_named(seeded_, name);
  if (seeded.empty()) throw NotFound("there is no database {}", name);
  give_back_dropped();
  hold(name, {install(origins_.fixtures(seeded), name).lease, Kind::named, seeded});
}

std::optional<Kept> Holdings::reset(const std::string& name, const std::string& state,
                                    const std::string& keep_as) {
  const auto locked = names_.lock(name);
  const auto [kind, seeded] = kind_and_origin(name);
  if (seeded.empty() && state.empty()) {
    throw BadName("{} has no fixtures to go back to; name a saved state, or another database",
                  name);
  }
  const Origin origin = state.empty() ? origins_.fixtures(seeded) : origins_.state(state);
  const Aside aside = aside_for(keep_as);
  std::optional<Installed> installed;
  Change change{.run = [&] { installed.emplace(install(origin, name, aside)); }};
  if (keep_as.empty() && may_rewind(origin, name))
    change.rewind = [&](const std::vector<pid_t>& backends) { return rewind(name, backends); };
  with_sessions_carried(name, change);
  if (!installed) return std::nullopt;

  const std::string& replaced = installed->replaced_oid;
  std::optional<Lease> old;
  if (!replaced.empty()) old.emplace(take_replaced(origin, name, replaced));
  if (kind == Kind::leased) set_aside_renamed(name);
  if (hold(name, {std::move(installed->lease), kind, seeded}) || !old) give_back_dropped();
  return old ? keep_or_drop(std::move(*old), aside, keep_as) : std::nullopt;
}

bool Holdings::may_rewind(const Origin& origin, const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto held = held_.find(name);
  return held != held_.end() && held->second.lease.is_of(*origin.stock) &&
         held->second.lease.source().recycles();
}

bool Holdings::rewind(const std::string& name, const std::vector<pid_t>& backends) {
  // It is taken out meanwhile, as give_back_dropped() does not wait for the name.
  std::unique_lock lock(mutex_);
  auto held = held_.extract(name);
  lock.unlock();
  if (!held) return false;
  const bool is_rewound = held.mapped().lease.rewind(name, backends);
  held.mapped().last_used = Pool::Clock::now();
  lock.lock();
  held_.insert(std::move(held));
  return is_rewound;
}

void Holdings::save(const std::string& name, const std::string& state) {
  if (state.empty()) throw BadName("a saved state needs a name");
  const auto locked = names_.lock(name);
  const std::string seeded = kind_and_origin(name).second;
  open_locked(name);
  origins_.save(name, seeded, state, [&](const std::function<void()>& copy) {
    with_sessions_carried(name, {.run = copy});
  });
}

std::vector<Kept> Holdings::kept() {
  const std::lock_guard lock(mutex_);
  std::vector<Kept> all;
  all.reserve(kept_.size());
  for (const auto& [kept, lease] : kept_) all.push_back(kept);
  return all;
}

void Holdings::stop() {
  catalog_.stop();
  pool_.stop();
}

/// Opens a copy of `origin` under `name`, or under its own if that is empty.
Holdings::Installed Holdings::install(const Origin& origin, const std::string& name,
                                      const std::optional<Aside>& aside) {
  bool replaces = aside.has_value();
  if (const std::lock_guard lock(mutex_); replaces && !seeded_of_named(seeded_, name).empty())
    replaces = held_.contains(name);
  const auto purpose = replaces ? Pool::Purpose::replacement : Pool::Purpose::addition;
  // There can be no more copies that tests have tampered with than there are copies.
  for (size_t tries = 0; tries <= most_pool_databases; ++tries) {
    Lease lease = acquire(origin, purpose);
    origins_.prepare_hand_out();
    const auto replaced =
        catalog_.hand_out({lease.instance().oid, name.empty() ? lease.instance().name : name,
                           lease.source().description(), lease.source().recycles(), aside});
    if (replaced) return {std::move(lease), *replaced};
  }
  throw Error("something keeps changing the pool's databases; leave those named test_* alone");
}

/// Returns whether the name had another database, which a client must have dropped or renamed.
bool Holdings::hold(const std::string& name, Held held) {
  const std::lock_guard lock(mutex_);
  reclaimed_.erase(name);
  auto before = held_.extract(name);
  if (before && held.kind != Kind::leased) renamed_.push_back(std::move(before.mapped().lease));
  held_.emplace(name, std::move(held));
  return !before.empty();
}

/// A leased database that is still held after its reset was renamed by its holder. It goes too.
void Holdings::set_aside_renamed(const std::string& name) {
  std::unique_lock lock(mutex_);
  const auto held = held_.find(name);
  if (held == held_.end()) return;
  const std::string oid = held->second.lease.instance().oid;
  lock.unlock();
  catalog_.set_aside(oid, {new_database_name()});
}

/// The lease of the database that has just lost its `name` to a reset.
Lease Holdings::take_replaced(const Origin& origin, const std::string& name,
                              const std::string& oid) {
  const auto is_it = [&](const Lease& lease) { return lease.instance().oid == oid; };
  const std::lock_guard lock(mutex_);
  auto held = held_.find(name);
  // A client may have renamed another of the pool's databases to that name.
  if (held == held_.end() || !is_it(held->second.lease)) {
    held = std::find_if(held_.begin(), held_.end(),
                        [&](const auto& each) { return is_it(each.second.lease); });
  }
  if (held != held_.end()) return std::move(held_.extract(held).mapped().lease);
  const auto renamed = std::find_if(renamed_.begin(), renamed_.end(), is_it);
  if (renamed == renamed_.end()) return pool_.take_over(origin.stock, oid);
  Lease lease = std::move(*renamed);
  renamed_.erase(renamed);
  return lease;
}

/// What kind of name it is, and the seeded database that it descends from, if any.
std::pair<Holdings::Kind, std::string> Holdings::kind_and_origin(const std::string& name) {
  check_length(name);
  {
    const std::lock_guard lock(mutex_);
    if (const auto held = held_.find(name); held != held_.end())
      return {held->second.kind, held->second.seeded};
    if (std::any_of(kept_.begin(), kept_.end(),
                    [&](auto& each) { return each.first.name == name; }))
      throw BadName("{} is kept as a failed test left it; name another database", name);
  }
  if (is_seeded(seeded_, name)) return {Kind::other, name};
  if (std::string seeded = seeded_of_named(seeded_, name); !seeded.empty())
    return {Kind::named, std::move(seeded)};
  if (catalog_.oid_of(name).empty()) throw NotFound("there is no database {}", name);
  if (name == home_ || name == "template1" || catalog_.is_closed(name))
    throw BadName("{} belongs to the server or the pool; name a database that tests use", name);
  return {Kind::other, ""};
}

void Holdings::with_sessions_carried(const std::string& name, const Change& change) {
  if (frontend_ != nullptr) {
    frontend_->carry_sessions(name, change);
  } else {
    change.run();
  }
}

Aside Holdings::aside_for(const std::string& keep_as) {
  if (keep_as.empty()) return {new_database_name()};
  const std::lock_guard lock(mutex_);
  return {kept_database_name(++kept_so_far_, keep_as), true};
}

std::optional<Kept> Holdings::keep_or_drop(Lease lease, const Aside& aside,
                                           const std::string& keep_as) {
  if (!aside.stays_open) return std::nullopt;
  Kept kept{aside.name, keep_as};
  std::unique_lock lock(mutex_);
  kept_.emplace_back(kept, std::move(lease));
  const bool is_too_many = kept_.size() > most_kept;
  lock.unlock();
  if (is_too_many) reclaim_kept();
  return kept;
}

}  // namespace mayfly::pool
