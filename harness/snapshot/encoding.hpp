#pragma once

#include <string>
#include <vector>

#include "snapshot/snapshot.hpp"

namespace mayfly::snapshot {

/// A snapshot file is `magic`, the chunks, the encoded Index, and a Footer. Numbers are in this
/// machine's byte order, as they are in the data directory itself. Change the number in `magic`
/// with the layout or with Manifest: a snapshot of another format is rebuilt.
constexpr std::string_view magic = "mayfly snapshot 4\n";

struct Footer {
  std::uint64_t index_offset = 0;
  Digest index_digest;
};

/// The end of a snapshot file whose chunks end at `offset`.
std::string encode_index(Snapshot::Index index, std::uint64_t offset);

/// For keeping it apart from its snapshot.
std::string encode_provenance(Provenance provenance);

/// Throws DamagedSnapshot, also for another format.
Provenance decode_provenance(std::string_view text);

/// Throws DamagedSnapshot.
Snapshot::Index read_index(int file);

}  // namespace mayfly::snapshot
