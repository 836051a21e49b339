#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "os/account.hpp"
#include "os/digest.hpp"
#include "os/error.hpp"

namespace mayfly {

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

  /// Facts that the builder keeps with the files.
  using Notes = std::map<std::string, std::string>;

  /// Called, if it is set, once a server may start on the data directory: all that is left to
  /// pack or to restore is the databases' content.
  using Meanwhile = std::function<void(const Notes&)>;

  /// Packs `data` into the empty file `out`.
  static Snapshot create(const fs::path& data, const Notes& notes, Fd out,
                         const Meanwhile& meanwhile = {});

  /// Throws DamagedSnapshot.
  explicit Snapshot(Fd file);

  [[nodiscard]] const Notes& notes() const { return notes_; }
  [[nodiscard]] std::string note(const std::string& name) const;

  /// Parents before their children.
  [[nodiscard]] const std::vector<std::string>& folders() const { return folders_; }

  /// Sorted by path.
  [[nodiscard]] const std::vector<File>& files() const { return files_; }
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
  Notes notes_;
  std::vector<std::string> folders_;
  std::vector<File> files_;
};

/// Empty where there is no such note.
std::string note_of(const Snapshot::Notes& notes, const std::string& name);

std::uint64_t room_needed(std::span<const Snapshot::File> files);

}  // namespace mayfly
