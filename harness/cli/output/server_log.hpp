#pragma once

#include <optional>

#include "os/file_follower.hpp"
#include "sandbox/sandbox.hpp"

namespace mayfly::cli {

/// Copies the server's log to the file of --log for as long as the result lives. "-" is standard
/// error, as standard output belongs to the command; empty is nowhere.
std::optional<FileFollower> copy_server_log(const sandbox::Sandbox& sandbox,
                                            const fs::path& target);

}  // namespace mayfly::cli
