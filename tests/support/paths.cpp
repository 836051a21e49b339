#include "support/paths.hpp"

#include <doctest/doctest.h>

#include "os/environment.hpp"

namespace mayfly::testing {

namespace {

bool skipped = false;

}  // namespace

fs::path source_folder() {
  return MAYFLY_SOURCE_DIR;
}

fs::path build_folder() {
  return MAYFLY_BUILD_DIR;
}

fs::path mayfly_program() {
  return build_folder() / "mayfly";
}

fs::path shared_cache() {
  return build_folder() / "test-cache";
}

std::optional<fs::path> corpus(const std::string& name) {
  const fs::path root =
      inherited_variable("MAYFLY_CORPUS").value_or(source_folder().parent_path() / "shared/corpus");
  std::error_code absent;
  if (fs::exists(root / name, absent)) return root / name;
  // The corpus is no part of the project, so not even CI can insist on it.
  skipped = true;
  MESSAGE("skipped: no corpus folder " << name << "; set MAYFLY_CORPUS");
  return std::nullopt;
}

void say_skipped(const std::string& reason) {
  skipped = true;
  if (inherited_variable("MAYFLY_FORBID_SKIPS")) FAIL_CHECK("would be skipped: " << reason);
  MESSAGE("skipped: " << reason);
}

bool has_skipped() {
  return skipped;
}

}  // namespace mayfly::testing
