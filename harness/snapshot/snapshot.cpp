#include "snapshot/snapshot.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "os/signals.hpp"
#include "snapshot/encoding.hpp"

namespace mayfly::snapshot {

size_t Snapshot::File::chunk_length(size_t index) const {
  return std::min<std::uint64_t>(chunk_size, size - index * chunk_size);
}

Snapshot::Snapshot(Fd file) : file_(std::move(file)), index_(read_index(file_.get())) {}

std::span<const Snapshot::File> Snapshot::files_under(std::string_view prefix) const {
  const auto first = std::partition_point(files().begin(), files().end(),
                                          [&](const File& file) { return file.path < prefix; });
  return {first, std::partition_point(first, files().end(), [&](const File& file) {
            return file.path.starts_with(prefix);
          })};
}

std::uint64_t Snapshot::bytes() const {
  return room_needed(files());
}

std::uint64_t room_needed(std::span<const Snapshot::File> files) {
  constexpr std::uint64_t page = 4096;
  std::uint64_t total = 0;
  for (const auto& file : files) total += (file.size + page - 1) / page * page;
  return total;
}

std::string_view Snapshot::read_chunk(const File& file, size_t index, char* buffer) const {
  const Chunk& chunk = file.chunks.at(index);
  const std::string_view bytes(buffer, file.chunk_length(index));
  if (chunk.offset == 0) {
    std::fill_n(buffer, bytes.size(), '\0');
  } else if (read_at(file_.get(), {buffer, bytes.size()}, chunk.offset) != bytes.size() ||
             digest_of(bytes) != chunk.digest) {
    throw DamagedSnapshot("its copy of {} fails its checksum", file.path);
  }
  return bytes;
}

void Snapshot::write_copies(const File& file, std::span<const Fd> copies) const {
  std::array<char, chunk_size> buffer;
  for (size_t index = 0; index < file.chunks.size(); ++index) {
    if (file.chunks[index].offset == 0) continue;
    const std::string_view bytes = read_chunk(file, index, buffer.data());
    for (const Fd& copy : copies) write_at(copy.get(), bytes, index * chunk_size);
    if (index % 64 == 63) throw_if_interrupted();
  }
  if (file.chunks.empty() || file.chunks.back().offset != 0) return;
  for (const Fd& copy : copies) {
    if (ftruncate(copy.get(), static_cast<off_t>(file.size)) != 0) {
      throw_errno("cannot write {}", file.path);
    }
  }
}

Fd Snapshot::restore_file(const File& file, int folder, const char* name,
                          const std::optional<Account>& owner) const {
  Fd copy = create_for(owner, folder, name);
  write_copies(file, {&copy, 1});
  return copy;
}

}  // namespace mayfly::snapshot
