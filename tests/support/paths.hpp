#pragma once

#include <optional>
#include <string>

#include "os/files.hpp"

namespace mayfly::testing {

fs::path source_folder();
fs::path build_folder();

/// The real binary.
fs::path mayfly_program();

/// A cache that all tests share, so that few of them pay for initdb.
fs::path shared_cache();

/// A folder of other projects' fixtures, from MAYFLY_CORPUS or shared/corpus beside the checkout.
/// Where it is absent, this says that the test was skipped.
std::optional<fs::path> corpus(const std::string& name);

/// Prints why the running test was skipped, and makes CTest show its file as skipped. With
/// MAYFLY_FORBID_SKIPS, as in CI, the test fails.
void say_skipped(const std::string& reason);

bool has_skipped();

}  // namespace mayfly::testing
