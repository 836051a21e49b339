#pragma once

#include <string>
#include <vector>

#include "sandbox/options.hpp"

namespace mayfly {

/// All that shapes a snapshot, and the cache keys that follow from it.
struct Recipe {
  Installation installation;
  std::string database;
  /// What shapes it besides the steps, by the names that a message gives them.
  std::vector<std::pair<std::string, std::string>> options;
  std::vector<Step> steps;
  std::vector<Skipped> skipped;
  std::string cluster_key;  ///< Of what initdb leaves.
  /// keys[n] is of the cluster with the database, the user and the first n steps. Each is a hash
  /// of the one before, so a snapshot of fewer steps can be built upon.
  std::vector<std::string> keys;

  [[nodiscard]] const std::string& key() const { return keys.back(); }
};

Recipe make_recipe(const SandboxOptions& options);

}  // namespace mayfly
