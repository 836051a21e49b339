#pragma once

#include "os/change_log.hpp"
#include "pool/slot.hpp"
#include "pool/source.hpp"

namespace mayfly::pool {

/// Makes each copy in a *slot*: a folder that outlives its database, and in which only the files
/// that the last test changed are repaired.
class Recycler : public Source {
 public:
  /// The files are those under `prefix` in `snapshot`. With `deferred`, which must be of that
  /// snapshot, a slot holds only the files that its tests have used.
  Recycler(const postgres::Cluster& cluster, Catalog& catalog, const std::string& description,
           std::shared_ptr<const snapshot::Snapshot> snapshot, const std::string& prefix,
           snapshot::DeferredFiles* deferred = nullptr);

  [[nodiscard]] bool recycles() const override { return true; }
  [[nodiscard]] std::uint64_t bytes_in_use() const override { return bytes_in_use_; }
  void make(Instance& instance) override;
  bool rewind(Instance& instance, const std::string& name,
              const std::vector<pid_t>& backends) override;
  void drop(Instance& instance) override;
  void discard(const Instance& instance) override;
  void cancel() override { cancelled_ = true; }

 private:
  void refresh(Instance& instance);

  const postgres::Cluster& cluster_;
  Catalog& catalog_;
  std::shared_ptr<const snapshot::Snapshot> snapshot_;
  DatabaseFiles files_;
  snapshot::DeferredFiles* deferred_;
  std::atomic<std::uint64_t> bytes_in_use_;
  std::uint64_t largest_file_ = 0;
  ChangeLog changes_;  ///< Only for slots of many files.
  std::atomic<bool> cancelled_ = false;
};

/// A snapshot that outlives the Recycler anyway.
inline std::shared_ptr<const snapshot::Snapshot> borrowed(const snapshot::Snapshot& snapshot) {
  return {std::shared_ptr<void>(), &snapshot};
}

/// The folder that holds the slots.
fs::path slots_folder(const postgres::Cluster& cluster);

/// Makes pg_basebackup fail with the remedy. It would skip the links to the slots, and a standby
/// made from its copy would panic at the first write to a recycled database.
void refuse_base_backups(const postgres::Cluster& cluster);

}  // namespace mayfly::pool
