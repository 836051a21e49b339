#pragma once

#include <string>
#include <vector>

#include "builder/spec.hpp"
#include "fixture/step/step.hpp"
#include "os/file_digest.hpp"
#include "snapshot/cache.hpp"

namespace mayfly::builder {

/// All that shapes a snapshot, and the cache keys that follow from it.
struct Recipe {
  postgres::Installation installation;
  SnapshotSpec spec;
  /// What shapes it besides the steps, by the names that a message gives them.
  std::vector<std::pair<std::string, std::string>> options;
  std::vector<fixture::Step> steps;
  std::vector<fixture::Skipped> skipped;
  std::string cluster_key;  ///< Of what initdb leaves.
  /// keys[n] is of the cluster with the database, the user and the first n steps. Each is a hash
  /// of the one before, so a snapshot of fewer steps can be built upon.
  std::vector<std::string> keys;
  std::shared_ptr<const DigestMemory> digests;

  [[nodiscard]] const std::string& key() const { return keys.back(); }
};

/// With a cache, files that have not changed since an earlier run are not read.
Recipe make_recipe(const SnapshotSpec& spec, const snapshot::CacheOptions& cache = {});

}  // namespace mayfly::builder
