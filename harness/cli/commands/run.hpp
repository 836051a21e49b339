#pragma once

#include "cli/config/config.hpp"
#include "os/process/foreground.hpp"
#include "sandbox/sandbox.hpp"

// The steps of `mayfly run` that `mayfly profile` takes too.

namespace mayfly::cli {

/// Runs the command, or psql, against the server. One that cannot be started gives 126 or 127.
CommandResult run_in(sandbox::Sandbox& sandbox, std::vector<std::string> words,
                     const Config& config = {});

/// Stops or keeps the server once the command has ended, and says what went wrong. Returns mayfly's
/// exit status.
int end_run(sandbox::Sandbox& sandbox, const Config& config, const CommandResult& result);

}  // namespace mayfly::cli
