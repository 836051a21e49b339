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

/// A path that a step used, and what was there.
struct Read {
  enum class Kind : char {
    path,     ///< A file by its content, a folder by its being there, or nothing.
    listing,  ///< The names in a folder.
    modules,  ///< Those of them that Python can import.
  };
  Kind kind = Kind::path;
  std::string path;  ///< Relative to StepReads::folder if it is reached through that.
  Digest digest;     ///< Zero if nothing was there.
  std::vector<std::string> own_names;  ///< Left out of a listing, as the step wrote them.
};

/// An inherited variable of a command.
struct Variable {
  std::string name;
  Digest digest;
};

/// What a step was seen to depend on, beyond its key.
struct StepReads {
  size_t step = 0;
  std::string folder;         ///< Where it ran, as a canonical path.
  std::string script_folder;  ///< Where its own file is from there, which `\ir` goes by.
  std::vector<Read> reads;
  std::vector<Variable> variables;
  /// Variables of the terminal or the CI job, which count only because the project names them.
  std::vector<std::string> named_variables;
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
  std::vector<StepReads> reads;
  /// False if a step depends on something that is not recorded. No such snapshot is cached.
  bool is_complete = true;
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
  /// SQL that takes back mayfly's own ANALYZE, which a full build would not have run yet.
  std::string undo_analyze;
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
  /// A further step finds a restarted server as it would have found the one that was seeding.
  bool survives_restart = false;
  /// The last migrations leave state in their session, which the next of their folder would see.
  bool leaves_session = true;
};

/// The facts that are stored with a snapshot's files.
struct Manifest {
  Provenance provenance;
  std::optional<Seeded> seeded;  ///< Nothing for the snapshot of what initdb leaves.
};

}  // namespace mayfly::snapshot
