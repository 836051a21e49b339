#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "base/digest.hpp"

namespace mayfly::snapshot {

using Time = std::chrono::system_clock::time_point;

/// Something that went into a snapshot.
struct Ingredient {
  enum class Kind : char { option, step, file };
  Kind kind = Kind::option;
  size_t step = 0;
  Digest digest;
  std::string label;
};

/// The first step that may have stored the present time.
struct ClockReading {
  Time at;
  size_t step = 0;
  std::string label;
};

/// What a snapshot was made from.
struct Provenance {
  std::string summary;
  Time made_at;
  std::string project;  ///< The file that names the fixtures.
  /// What the key covers, in order, so that a rebuild can say what has changed.
  std::vector<Ingredient> ingredients;
  /// Files that the steps read although the key does not cover them.
  std::vector<Ingredient> includes;
  bool names_clock = false;  ///< In a default or a function, which later steps may run.
  std::optional<ClockReading> clock;
};

/// A seeded database, and what it takes to make copies of it.
struct DatabaseImage {
  std::string name;
  std::string folder;       ///< "base/16384/".
  std::string description;  ///< Its rows in the shared catalogs, as JSON.
  /// Where copies are clones: the database to clone, or else why there is none.
  std::string template_name;
  std::string template_failure;
};

/// The verifier of a forgotten password, which each run overwrites in its own copy.
struct BlankPassword {
  std::string verifier;
  std::string roles_file;  ///< Its name in `global/`.
};

/// What seeding found out about the cluster. Each default is the cautious answer.
struct Seeded {
  std::string server_version;
  /// Nothing opens a database unless a client asks: no autovacuum and no background worker.
  bool is_idle = false;
  bool recycles = false;
  std::string why_clone;
  std::optional<BlankPassword> blank_password;
  std::vector<DatabaseImage> databases;  ///< The main one first.
  /// Set if the main database holds nothing: to another one that does, or to the empty string.
  std::optional<std::string> left_empty;
};

/// The facts that are stored with a snapshot's files.
struct Manifest {
  Provenance provenance;
  std::optional<Seeded> seeded;  ///< Nothing for the snapshot of what initdb leaves.
};

}  // namespace mayfly::snapshot
