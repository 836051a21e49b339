#pragma once

#include <map>
#include <mutex>

#include "snapshot/snapshot.hpp"

namespace mayfly::snapshot {

/// Packs a data directory in two phases. Between them a server may start on the directory, as long
/// as it opens no database.
class Packing {
 public:
  /// Packs all but the databases' content into the empty file `out`.
  Packing(const fs::path& data, Manifest manifest, Fd out);

  /// Packs the rest. Call it once.
  Snapshot finish();

 private:
  void list_folder(const fs::path& data, const std::string& prefix);
  void add_files(bool content);
  void add_file(Snapshot::File& file);
  Snapshot::Chunk add_chunk(std::string_view bytes);

  Fd data_;
  Fd out_;
  Snapshot::Index index_;
  std::mutex mutex_;  ///< For the next two.
  std::uint64_t end_;
  std::map<Digest, std::uint64_t> offsets_;
};

}  // namespace mayfly::snapshot
