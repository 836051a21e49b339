#include "snapshot/packing.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include "base/parallel.hpp"
#include "os/signals.hpp"
#include "snapshot/encoding.hpp"

namespace mayfly::snapshot {

Packing::Packing(const fs::path& data, Manifest manifest, Fd out)
    : data_(open_file(data, O_PATH | O_DIRECTORY)),
      out_(std::move(out)),
      index_{std::move(manifest)},
      end_(magic.size()) {
  write_at(out_.get(), magic, 0);
  list_folder(data, "");
  std::sort(index_.folders.begin(), index_.folders.end());
  std::sort(index_.files.begin(), index_.files.end(),
            [](const auto& a, const auto& b) { return a.path < b.path; });
  add_files(false);
}

Snapshot Packing::finish() {
  add_files(true);
  write_at(out_.get(), encode_index(std::move(index_), end_), end_);
  return Snapshot(std::move(out_));
}

void Packing::list_folder(const fs::path& data, const std::string& prefix) {
  for (const auto& entry : fs::directory_iterator(data / prefix)) {
    const std::string path = prefix + entry.path().filename().native();
    if (!entry.is_symlink() && entry.is_directory()) {
      index_.folders.push_back(path);
      list_folder(data, path + "/");
    } else if (!entry.is_symlink() && entry.is_regular_file()) {
      index_.files.push_back({.path = path});
    } else {
      throw Error(
          "{} leads out of the data directory, so every run would share it and none remove it; "
          "do without CREATE TABLESPACE and --waldir (pg_dump has --no-tablespaces)",
          path);
    }
  }
}

void Packing::add_files(bool content) {
  parallel_for(index_.files.size(), file_threads(), [&](size_t index) {
    if (index_.files[index].is_content() == content) add_file(index_.files[index]);
  });
}

void Packing::add_file(Snapshot::File& file) {
  const Fd source(openat(data_.get(), file.path.c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC));
  if (!source) throw_errno("cannot open {}", file.path);
  std::array<char, Snapshot::chunk_size> buffer;
  for (size_t length = buffer.size(); length == buffer.size(); file.size += length) {
    length = read_at(source.get(), buffer, file.size);
    if (length > 0) file.chunks.push_back(add_chunk({buffer.data(), length}));
  }
}

Snapshot::Chunk Packing::add_chunk(std::string_view bytes) {
  const Digest digest = digest_of(bytes);
  std::unique_lock lock(mutex_);
  const auto [stored, is_new] = offsets_.try_emplace(digest, 0);
  if (!is_new || bytes.find_first_not_of('\0') == std::string_view::npos)
    return {stored->second, digest};
  const std::uint64_t offset = stored->second = std::exchange(end_, end_ + bytes.size());
  lock.unlock();
  write_at(out_.get(), bytes, offset);
  throw_if_interrupted();
  return {offset, digest};
}

}  // namespace mayfly::snapshot
