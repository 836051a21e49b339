#pragma once

#include <string>

#include "sandbox/sandbox.hpp"

namespace mayfly::cli {

struct RunOutcome {
  int exit_code = 0;
  double run = 0;
  double teardown = 0;
};

/// The JSON of `mayfly run --json`.
std::string run_record(const sandbox::Sandbox& sandbox, const RunOutcome& outcome);

}  // namespace mayfly::cli
