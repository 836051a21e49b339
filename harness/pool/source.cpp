#include "pool/source.hpp"

#include "base/random.hpp"
#include "os/file_system.hpp"

namespace mayfly::pool {

Source::Source(const postgres::Cluster& cluster, const postgres::Server& server, Origin origin)
    : cluster_(cluster),
      server_(server),
      origin_(std::move(origin)),
      bytes_(snapshot::room_needed(origin_.files.list())) {
  make_private_directories(slots_folder(cluster));
  give_to(cluster.account, slots_folder(cluster));
  // From here on, a stat of each file would take longer than the rest of a cycle.
  constexpr size_t many_files = 2000;
  if (recycles() && origin_.files.list().size() >= many_files)
    changes_ = std::make_unique<ChangeLog>();
}

std::uint64_t Source::room() const {
  return file_system_of(cluster_.folder).room;
}

void Source::fill(Catalog& catalog, Instance& instance) const {
  // Never reused, so a client that reconnects late cannot reach another test's database.
  instance.name = "test_" + random_token(12);
  if (!recycles()) {
    catalog.clone(origin_.template_name, instance.name);
    instance.oid = catalog.oid_of(instance.name);
    return;
  }
  if (instance.slot.empty()) instance.slot = slots_folder(cluster_) / random_token(8);
  if (const auto changed = changes_ ? changes_->end(instance.slot) : std::nullopt) {
    refresh_slot(instance.slot, origin_.files, *changed);
  } else {
    refresh_slot(instance.slot, origin_.files, cancelled_);
  }
  if (changes_) changes_->begin(instance.slot);
  instance.oid = catalog.unused_oid();
  // DROP DATABASE leaves a link, and what it leads to, alone.
  const fs::path base = cluster_.data() / "base";
  fs::create_directory_symlink(instance.slot.lexically_relative(base), base / instance.oid);
  catalog.adopt(instance.oid, instance.name);
}

void Source::empty(Catalog& catalog, Instance& instance) const {
  if (instance.oid.empty() && !recycles()) instance.oid = catalog.oid_of(instance.name);
  if (instance.oid.empty()) return;
  catalog.drop(instance.oid, recycles());
  if (recycles()) remove_tree(cluster_.data() / "base" / instance.oid);
  instance.oid.clear();
}

void Source::discard(const Instance& instance) const {
  if (changes_) changes_->end(instance.slot);
  if (!instance.slot.empty()) remove_tree(instance.slot);
}

fs::path slots_folder(const postgres::Cluster& cluster) {
  return cluster.folder / "slots";
}

}  // namespace mayfly::pool
