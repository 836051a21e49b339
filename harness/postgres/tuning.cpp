#include "postgres/tuning.hpp"

#include <algorithm>

namespace mayfly::postgres {

Settings default_settings(const Settings& given, bool durable, std::uint64_t room) {
  // The small log segments would lower this to 64 MB. It is the stock 1 GB where there is room.
  const std::uint64_t log_megabytes = std::clamp<std::uint64_t>((room >> 20) / 8, 4, 1024);
  Settings settings{
      {"max_wal_size", std::to_string(log_megabytes)},
      {"min_wal_size", std::to_string(std::min<std::uint64_t>(log_megabytes, 80))},
      // Files in the data directory, in place of /dev/shm entries that outlive a killed server.
      {"dynamic_shared_memory_type", "mmap"},
      // A crash must end the run with its reason, not look like a slow test.
      {"restart_after_crash", "off"},
      {"autovacuum", "off"},
      // The stock value, named so that Server adds mayfly's own sessions to it.
      {"superuser_reserved_connections", "3"},
      // Each fresh database costs a checkpoint.
      {"log_checkpoints", "off"},
      // The stock prefix and the SQLSTATE, which is the same in every language.
      {"log_line_prefix", "%m [%p] %e "},
  };
  if (!given.contains("max_connections")) {
    // Room for parallel workers. The lock tables are sized for each connection and take time to
    // set up, so they are kept at just above their stock size.
    settings.insert({{"max_connections", "320"},
                     {"max_locks_per_transaction", "25"},
                     {"max_pred_locks_per_transaction", "25"},
                     {"max_pred_locks_per_relation", "31"}});
  }
  if (!durable) {
    // synchronous_commit stays on. It costs nothing without fsync, and with it off, logical
    // decoding and standbys miss a commit that has returned.
    for (const char* name : {"fsync", "full_page_writes", "wal_init_zero", "wal_recycle"}) {
      settings[name] = "off";
    }
    // These start write-back early to shorten an fsync that never comes.
    settings["checkpoint_flush_after"] = settings["bgwriter_flush_after"] = "0";
  }
  return settings;
}

}  // namespace mayfly::postgres
