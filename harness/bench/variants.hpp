#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "postgres/server.hpp"
#include "sandbox/storage.hpp"

namespace mayfly::bench {

/// "disk-durable", "tmpfs" and their kin.
struct StorageVariant {
  sandbox::Storage storage = sandbox::Storage::tmpfs;
  bool durable = false;

  /// Throws an Error for an unknown name.
  static StorageVariant parse(const std::string& name);

  /// All four, the stock one first.
  static std::vector<StorageVariant> all();

  [[nodiscard]] std::string name() const;
};

/// What an experiment varies. An empty list is not varied.
struct Axes {
  std::vector<StorageVariant> storages;
  std::vector<std::uint64_t> sequence_caches;
  std::string setting;
  std::vector<std::string> values;  ///< Of the setting.
};

/// One variant, before it is measured.
struct VariantPlan {
  std::string name;  ///< "tmpfs", "cache=100", "disk work_mem=4MB"; "tmpfs (2)" for a repeat.
  std::optional<StorageVariant> storage;
  std::optional<std::uint64_t> sequence_cache;
  postgres::Settings settings;
};

/// Every combination, so a single plan named "server" if nothing is varied.
std::vector<VariantPlan> plan_variants(const Axes& axes);

}  // namespace mayfly::bench
