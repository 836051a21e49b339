#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "os/account.hpp"
#include "snapshot/manifest.hpp"

namespace mayfly::snapshot {

/// The file is cut short, altered, or of another format.
class DamagedSnapshot : public Error {
 public:
  using Error::Error;
};

/// A cleanly stopped data directory, packed into one file. Equal chunks are stored once, zeros not
/// at all, and each is checked as it is read. An open Snapshot outlives the file's deletion.
/// Its methods are safe from several threads.
class Snapshot {
 public:
  static constexpr size_t chunk_size = size_t{128} * 1024;

  struct Chunk {
    std::uint64_t offset = 0;  ///< In the snapshot; 0 for a chunk of zeros.
    Digest digest;

    auto operator<=>(const Chunk&) const = default;
  };

  struct File {
    std::string path;  ///< Relative to the data directory.
    std::uint64_t size = 0;
    std::vector<Chunk> chunks;

    [[nodiscard]] size_t chunk_length(size_t index) const;

    /// A backend's cache of the catalog, which a starting server deletes.
    [[nodiscard]] bool is_catalog_cache() const { return path.ends_with("/pg_internal.init"); }

    /// One of a database's own files, which an idle server leaves alone.
    [[nodiscard]] bool is_content() const {
      return path.starts_with("base/") && !is_catalog_cache();
    }
  };

  /// All but the files' content.
  struct Index {
    Manifest manifest;
    std::vector<std::string> folders;
    std::vector<File> files;
  };

  /// Throws DamagedSnapshot.
  explicit Snapshot(Fd file);

  [[nodiscard]] const Manifest& manifest() const { return index_.manifest; }

  [[nodiscard]] int fd() const { return file_.get(); }

  /// Parents before their children.
  [[nodiscard]] const std::vector<std::string>& folders() const { return index_.folders; }

  /// Sorted by path.
  [[nodiscard]] const std::vector<File>& files() const { return index_.files; }
  /// Those whose path starts with `prefix`.
  [[nodiscard]] std::span<const File> files_under(std::string_view prefix) const;

  /// The room that the files need.
  [[nodiscard]] std::uint64_t bytes() const;

  /// Reads a chunk into `buffer`, which holds chunk_size bytes. Throws DamagedSnapshot.
  std::string_view read_chunk(const File& file, size_t index, char* buffer) const;

  /// Writes the content of `file` into each of the empty `copies`, reading it once.
  void write_copies(const File& file, std::span<const Fd> copies) const;

  /// Creates `name`, which must not exist, in the open folder. Returns the open file.
  Fd restore_file(const File& file, int folder, const char* name,
                  const std::optional<Account>& owner) const;

 private:
  Fd file_;
  Index index_;
};

std::uint64_t room_needed(std::span<const Snapshot::File> files);

}  // namespace mayfly::snapshot
