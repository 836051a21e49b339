#pragma once

#include "base/notify.hpp"
#include "builder/spec.hpp"
#include "sandbox/storage.hpp"
#include "snapshot/cache.hpp"

namespace mayfly::sandbox {

/// The options that may differ between runs of one snapshot. None is part of the cache key.
struct RunOptions {
  std::string password;    ///< Empty for a random one.
  std::string connect_as;  ///< The role that the tests log in as; empty for the user.
  bool durable = false;
  bool full_copy = false;  ///< Restore every file before the tests start, not at its first use.
  bool gateway = false;
  bool keep_on_failure = false;
  bool opens_later = false;  ///< Whoever makes the Sandbox will call its open().
  postgres::Network network;
  StorageOptions storage;
  /// The room that the default settings are sized for, in place of the storage's own.
  std::optional<std::uint64_t> assumed_room;
  snapshot::CacheOptions cache;
  Notify notify = [](const std::string&) {};
  std::vector<probe::Preload> preloads;  ///< For the run's server, not for one that seeds.
};

struct SandboxOptions {
  builder::SnapshotSpec spec;
  RunOptions run;
};

}  // namespace mayfly::sandbox
