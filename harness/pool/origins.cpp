#include "pool/origins.hpp"

#include <fcntl.h>

#include "base/random.hpp"
#include "base/strings.hpp"
#include "pool/cloner.hpp"
#include "pool/recycler.hpp"
#include "probe/timing.hpp"
#include "snapshot/packing.hpp"

namespace mayfly::pool {
namespace {

/// Each holds a file open.
constexpr size_t most_states = 200;

}  // namespace

Origins::Origins(const postgres::Cluster& cluster, const snapshot::Snapshot& snapshot,
                 snapshot::DeferredFiles* deferred, Catalog& catalog, Pool& pool)
    : cluster_(cluster),
      snapshot_(snapshot),
      deferred_(deferred),
      seeded_(*snapshot.manifest().seeded),
      catalog_(catalog),
      pool_(pool) {
  if (!seeded_.recycles) return;
  commit_log_.emplace(cluster, snapshot);
  refuse_base_backups(cluster);
}

Origin Origins::fixtures(const std::string& database) {
  const std::lock_guard lock(mutex_);
  if (const auto found = fixtures_.find(database); found != fixtures_.end()) return found->second;
  std::vector<std::string> names;
  for (const auto& image : seeded_.databases) {
    names.push_back(image.name);
    if (image.name != database) continue;
    std::unique_ptr<Source> source;
    if (seeded_.recycles) {
      source = std::make_unique<Recycler>(cluster_, catalog_, image.description,
                                          borrowed(snapshot_), image.folder, deferred_);
    } else if (!image.template_name.empty()) {
      source = std::make_unique<Cloner>(catalog_, image.description,
                                        snapshot::room_needed(snapshot_.files_under(image.folder)),
                                        image.template_name);
    } else {
      throw Error("the seeded database cannot be copied: {}", image.template_failure);
    }
    return fixtures_[database] = {pool_.add(std::move(source)), database};
  }
  throw NotFound("there are no fixtures for a database {}; those that have them are: {}", database,
                 join(names, ", "));
}

Origin Origins::state(const std::string& name) {
  const std::lock_guard lock(mutex_);
  if (const auto found = states_.find(name); found != states_.end()) return found->second;
  std::vector<std::string> names;
  names.reserve(states_.size());
  for (const auto& [known, origin] : states_) names.push_back(known);
  throw NotFound("no state is saved as {}; {}", name,
                 names.empty() ? "save one first, with `mayfly save NAME`"
                               : fmt::format("did you mean {}?", nearest_word(name, names)));
}

void Origins::save(const std::string& database, const std::string& seeded, const std::string& name,
                   const Pause& pause) {
  const std::lock_guard one_at_a_time(saving_);
  check_room(database, name);
  // Only CREATE DATABASE writes out unlogged tables, and it keeps sessions out while it copies.
  const std::string copy = "mayfly_state_" + random_token(12);
  std::string description;
  pause([&] { description = catalog_.clone_in_use(database, copy); });
  Origin origin{pool_.add(source_from(copy, description)), seeded};
  const std::lock_guard lock(mutex_);
  std::swap(origin, states_[name]);
  if (origin.stock) pool_.withdraw(*origin.stock);
}

void Origins::prepare_hand_out() {
  if (commit_log_) commit_log_->restore();
}

void Origins::check_room(const std::string& database, const std::string& name) {
  if (const std::lock_guard lock(mutex_); states_.size() >= most_states && !states_.contains(name))
    throw PoolExhausted("{} states are saved, which is the limit; reuse a name", most_states);
  // The copy and, where it is packed, the archive; and the server's log must still have room.
  const std::uint64_t needed = catalog_.size_of(database) * (seeded_.recycles ? 2 : 1) + (8 << 20);
  if (const std::uint64_t room = pool_.room(); room < needed) {
    throw PoolExhausted("saving {} needs {}, but only {} is free. {}", database,
                        format_bytes(needed), format_bytes(room), more_room_remedy);
  }
}

std::unique_ptr<Source> Origins::source_from(const std::string& copy,
                                             const std::string& description) {
  const std::string oid = catalog_.oid_of(copy);
  const fs::path folder = cluster_.data() / "base" / oid;
  // With a tablespace, not all of the files may be in that folder.
  if (!seeded_.recycles || !list_names(cluster_.data() / "pg_tblspc").empty())
    return std::make_unique<Cloner>(catalog_, description, tree_bytes(folder), copy);

  std::shared_ptr<snapshot::Snapshot> packed;
  try {
    const probe::FileWork timed;
    commit_log_->keep();
    const fs::path path = cluster_.folder / copy;
    Fd file = open_file(path, O_RDWR | O_CREAT | O_EXCL);
    fs::remove(path);
    packed = std::make_shared<snapshot::Snapshot>(
        snapshot::Packing(folder, {}, std::move(file)).finish());
  } catch (const std::exception&) {
    catalog_.drop(oid, true);
    throw;
  }
  auto source = std::make_unique<Recycler>(cluster_, catalog_, description, packed, "");
  Instance used{.oid = oid};
  source->drop(used);
  return source;
}

}  // namespace mayfly::pool
