#include "pool/recycler.hpp"

#include "base/random.hpp"
#include "base/strings.hpp"
#include "probe/timing.hpp"

namespace mayfly::pool {
namespace {

/// From here on, a stat of each file would take longer than the rest of a cycle.
constexpr size_t many_files = 2000;
/// A client waits for a rewind, which is also quicker.
constexpr size_t many_files_to_rewind = 300;

}  // namespace

Recycler::Recycler(const postgres::Cluster& cluster, Catalog& catalog,
                   const std::string& description,
                   std::shared_ptr<const snapshot::Snapshot> snapshot, const std::string& prefix,
                   snapshot::DeferredFiles* deferred)
    : Source(description, snapshot::room_needed(snapshot->files_under(prefix))),
      cluster_(cluster),
      catalog_(catalog),
      snapshot_(std::move(snapshot)),
      files_{snapshot_.get(), prefix, cluster.account},
      deferred_(deferred),
      bytes_in_use_(deferred != nullptr ? 0 : bytes()) {
  make_private_directories(slots_folder(cluster));
  give_to(cluster.account, slots_folder(cluster));
  for (const auto& file : files_.list()) largest_file_ = std::max(largest_file_, file.size);
}

void Recycler::make(Instance& instance) {
  instance.name = new_database_name();
  if (instance.slot.empty()) instance.slot = slots_folder(cluster_) / random_token(8);
  refresh(instance);
  instance.oid = catalog_.unused_oid();
  // DROP DATABASE leaves a link, and what it leads to, alone.
  const fs::path base = cluster_.data() / "base";
  fs::create_directory_symlink(instance.slot.lexically_relative(base), base / instance.oid);
  if (deferred_ != nullptr)
    deferred_->defer(parse_number<std::uint32_t>(instance.oid).value(), files_.prefix,
                     instance.present);
  catalog_.adopt(instance.oid, instance.name, description());
}

void Recycler::refresh(Instance& instance) {
  const probe::FileWork timed;
  auto changed = changes_.end(instance.slot);
  if (std::exchange(instance.is_rewound, false)) changed.reset();
  if (deferred_ != nullptr) {
    const std::uint64_t bytes =
        refresh_partial_slot(instance.slot, files_, changed, instance.present);
    if (!changed && bytes > 0) bytes_in_use_ = bytes;
  } else if (changed) {
    refresh_slot(instance.slot, files_, *changed);
  } else {
    refresh_slot(instance.slot, files_, cancelled_);
  }
  if ((deferred_ != nullptr ? instance.present.size() : files_.list().size()) >= many_files)
    changes_.begin(instance.slot);
}

bool Recycler::rewind(Instance& instance, const std::string& name,
                      const std::vector<pid_t>& backends) {
  return catalog_.while_vacant(instance.oid, name, description(), backends, [&](auto largest) {
    if (largest_file_ > largest) return false;
    const probe::FileWork timed;
    instance.is_rewound = true;
    const auto changed = changes_.end(instance.slot);
    const size_t count =
        deferred_ != nullptr
            ? deferred_->count_present(parse_number<std::uint32_t>(instance.oid).value())
            : files_.list().size();
    if (!rewind_slot(instance.slot, files_, changed, count, largest)) return false;
    if (count >= many_files_to_rewind) changes_.begin(instance.slot);
    return true;
  });
}

void Recycler::drop(Instance& instance) {
  if (instance.oid.empty()) return;
  catalog_.drop(instance.oid, true);
  remove_tree(cluster_.data() / "base" / instance.oid);
  instance.oid.clear();
}

void Recycler::discard(const Instance& instance) {
  const probe::FileWork timed;
  changes_.end(instance.slot);
  if (!instance.slot.empty()) remove_tree(instance.slot);
}

fs::path slots_folder(const postgres::Cluster& cluster) {
  return cluster.folder / "slots";
}

void refuse_base_backups(const postgres::Cluster& cluster) {
  // A backup is a tar archive, whose names have at most 99 bytes. The error quotes a longer one.
  const fs::path file = cluster.data() /
                        "mayfly recycles the databases of this server, which a base backup or a "
                        "standby cannot follow; start it with --isolation clone";
  write_file(file, "");
  give_to(cluster.account, file);
}

}  // namespace mayfly::pool
