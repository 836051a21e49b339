#pragma once

#include "results/result.hpp"

namespace mayfly::results {

/// What one run of a suite measured. Like a Result, it holds no conclusion.
struct Profile {
  Origin origin;
  std::string command;
  int exit_code = 0;
  Setup setup;
  std::string filesystem;
  std::string database_name;
  Trial trial;
  std::optional<DatabaseTime> database;  ///< Nothing if the server did not load the probe.
};

}  // namespace mayfly::results
