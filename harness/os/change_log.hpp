#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "os/files.hpp"

namespace mayfly::inline os {

/// Tells which files in some folders have been written, created, renamed or deleted, without
/// looking at the others. Safe from several threads.
class ChangeLog {
 public:
  /// Starts a new record for `folder`.
  void begin(const fs::path& folder);

  /// Ends the record and returns the names in it. Nothing where that is not known: there was no
  /// record, or the kernel's queue or its limit on watches was exceeded.
  std::optional<std::set<std::string>> end(const fs::path& folder);

 private:
  void read_events();

  Fd events_;  ///< Opened for the first record, as closing it takes milliseconds.
  std::mutex mutex_;
  std::map<fs::path, int> watches_;
  std::map<int, std::set<std::string>> changed_;  ///< Only the records that are complete.
};

}  // namespace mayfly::inline os
