#pragma once

#include "base/notify.hpp"
#include "os/files.hpp"

namespace mayfly::service {

/// The project that a command is run in.
struct Project {
  /// The folder of mayfly.yaml, else the repository's root, else where the search began. Absolute.
  fs::path folder;
  fs::path config;          ///< Its mayfly.yaml, as a path from the search's start; empty for none.
  bool has_marker = false;  ///< Whether a mayfly.yaml or a repository says where the project is.
};

/// Looks for mayfly.yaml in `start` (empty for the working directory) and above it, as far as the
/// repository's root. A file above `start` that another user owns is passed over, with a line to
/// `notify`: fixtures are code, and anyone can write in /tmp.
Project find_project(const Notify& notify, const fs::path& start = {});

}  // namespace mayfly::service
