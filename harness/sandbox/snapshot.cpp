#include "sandbox/snapshot.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <deque>
#include <mutex>

#include "os/parallel.hpp"
#include "os/signals.hpp"
#include "os/text.hpp"

// The layout: magic, chunks, manifest, Footer. Numbers are in this machine's byte order, as they
// are in the data directory itself.

namespace mayfly {
namespace {

/// Change the number with the layout: a snapshot of another format is rebuilt.
constexpr std::string_view magic = "mayfly snapshot 2\n";

struct Footer {
  std::uint64_t manifest_offset = 0;
  Digest manifest_digest;
};

using Buffer = std::array<char, Snapshot::chunk_size>;

class Writer {
 public:
  template <typename Plain>
  void put(const Plain& value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void put(const std::string& text) {
    put(std::uint64_t{text.size()});
    bytes_ += text;
  }
  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : bytes_(bytes) {}

  template <typename Plain = std::uint64_t>
  Plain get() {
    Plain value{};
    take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }
  std::string text() { return std::string(take(get())); }
  std::string path() {
    std::string path = text();
    if (path.starts_with('/') || path.starts_with("..") || contains(path, "/..")) {
      throw DamagedSnapshot("it names a file outside the data directory");
    }
    return path;
  }

 private:
  std::string_view take(std::uint64_t size) {
    if (size > bytes_.size()) throw DamagedSnapshot("it is cut short");
    return std::exchange(bytes_, bytes_.substr(size)).substr(0, size);
  }
  std::string_view bytes_;
};

class Packer {
 public:
  explicit Packer(int out) : out_(out) { write_at(out_, magic, 0); }

  Packer& list_folder(const fs::path& data, const std::string& prefix) {
    for (const auto& entry : fs::directory_iterator(data / prefix)) {
      const std::string path = prefix + entry.path().filename().native();
      if (!entry.is_symlink() && entry.is_directory()) {
        folders_.push_back(path);
        list_folder(data, path + "/");
      } else if (!entry.is_symlink() && entry.is_regular_file()) {
        files_.push_back({.path = path});
      } else {
        throw Error(
            "{} leads out of the data directory, so every run would share it and none remove it; "
            "do without CREATE TABLESPACE and --waldir (pg_dump has --no-tablespaces)",
            path);
      }
    }
    return *this;
  }

  void pack(const fs::path& data, const Snapshot::Notes& notes,
            const Snapshot::Meanwhile& meanwhile) {
    std::sort(folders_.begin(), folders_.end());
    std::sort(files_.begin(), files_.end(),
              [](const auto& a, const auto& b) { return a.path < b.path; });
    const Fd root = open_file(data, O_PATH | O_DIRECTORY);
    const auto add_files = [&](bool content) {
      parallel_for(files_.size(), file_threads(), [&](size_t index) {
        if (files_[index].is_content() == content) add_file(root, files_[index]);
      });
    };
    add_files(false);
    if (meanwhile) meanwhile(notes);
    add_files(true);

    Writer manifest;
    manifest.put(std::uint64_t{notes.size()});
    for (const auto& [name, value] : notes) {
      manifest.put(name);
      manifest.put(value);
    }
    manifest.put(std::uint64_t{folders_.size()});
    for (const auto& folder : folders_) manifest.put(folder);
    manifest.put(std::uint64_t{files_.size()});
    for (const auto& file : files_) {
      manifest.put(file.path);
      manifest.put(file.size);
      for (const auto& chunk : file.chunks) manifest.put(chunk);
    }
    manifest.put(Footer{end_, digest_of(manifest.bytes())});
    write_at(out_, manifest.bytes(), end_);
  }

 private:
  void add_file(const Fd& folder, Snapshot::File& file) {
    const Fd source(openat(folder.get(), file.path.c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC));
    if (!source) throw_errno("cannot open {}", file.path);
    Buffer buffer;
    for (size_t length = buffer.size(); length == buffer.size(); file.size += length) {
      length = read_at(source.get(), buffer, file.size);
      if (length > 0) file.chunks.push_back(add_chunk({buffer.data(), length}));
    }
  }

  Snapshot::Chunk add_chunk(std::string_view bytes) {
    const Digest digest = digest_of(bytes);
    std::unique_lock lock(mutex_);
    const auto [stored, is_new] = offsets_.try_emplace(digest, 0);
    if (!is_new || bytes.find_first_not_of('\0') == std::string_view::npos)
      return {stored->second, digest};
    const std::uint64_t offset = stored->second = std::exchange(end_, end_ + bytes.size());
    lock.unlock();
    write_at(out_, bytes, offset);
    throw_if_interrupted();
    return {offset, digest};
  }

  int out_;
  std::mutex mutex_;  ///< For the next two.
  std::uint64_t end_ = magic.size();
  std::map<Digest, std::uint64_t> offsets_;
  std::vector<std::string> folders_;
  std::deque<Snapshot::File> files_;
};

std::string read_manifest(int file) {
  std::string head(magic.size(), '\0');
  read_at(file, head, 0);
  if (head != magic) throw DamagedSnapshot("it has another format");
  const auto footer = Reader(read_tail(file, sizeof(Footer))).get<Footer>();
  const auto end = static_cast<std::uint64_t>(lseek(file, 0, SEEK_END)) - sizeof(Footer);
  // The bound keeps a damaged offset from making this read a whole large file.
  constexpr std::uint64_t largest_manifest = 256 << 20;
  if (footer.manifest_offset < magic.size() || footer.manifest_offset > end ||
      end - footer.manifest_offset > largest_manifest) {
    throw DamagedSnapshot("it is cut short");
  }
  std::string manifest(end - footer.manifest_offset, '\0');
  read_at(file, manifest, footer.manifest_offset);
  if (digest_of(manifest) != footer.manifest_digest) {
    throw DamagedSnapshot("its list of files fails its checksum");
  }
  return manifest;
}

}  // namespace

size_t Snapshot::File::chunk_length(size_t index) const {
  return std::min<std::uint64_t>(chunk_size, size - index * chunk_size);
}

Snapshot Snapshot::create(const fs::path& data, const Notes& notes, Fd out,
                          const Meanwhile& meanwhile) {
  Packer(out.get()).list_folder(data, "").pack(data, notes, meanwhile);
  return Snapshot(std::move(out));
}

Snapshot::Snapshot(Fd file) : file_(std::move(file)) {
  const std::string manifest = read_manifest(file_.get());
  Reader reader(manifest);
  for (auto count = reader.get(); count > 0; --count) {
    std::string name = reader.text();
    notes_[std::move(name)] = reader.text();
  }
  for (auto count = reader.get(); count > 0; --count) folders_.push_back(reader.path());
  const auto file_count = reader.get();
  files_.reserve(std::min<std::uint64_t>(file_count, manifest.size()));
  while (files_.size() < file_count) {
    File& entry = files_.emplace_back(File{.path = reader.path(), .size = reader.get()});
    while (entry.chunks.size() * chunk_size < entry.size) {
      entry.chunks.push_back(reader.get<Chunk>());
    }
  }
}

std::string Snapshot::note(const std::string& name) const {
  return note_of(notes_, name);
}

std::string note_of(const Snapshot::Notes& notes, const std::string& name) {
  const auto found = notes.find(name);
  return found == notes.end() ? "" : found->second;
}

std::span<const Snapshot::File> Snapshot::files_under(std::string_view prefix) const {
  const auto first = std::partition_point(files_.begin(), files_.end(),
                                          [&](const File& file) { return file.path < prefix; });
  return {first, std::partition_point(first, files_.end(), [&](const File& file) {
            return file.path.starts_with(prefix);
          })};
}

std::uint64_t Snapshot::bytes() const {
  return room_needed(files_);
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
  Buffer buffer;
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

}  // namespace mayfly
