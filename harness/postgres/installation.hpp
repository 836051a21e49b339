#pragma once

#include <string>
#include <vector>

#include "os/environment.hpp"
#include "os/files.hpp"

namespace mayfly::postgres {

constexpr int oldest_tested_major = 13;
constexpr int newest_tested_major = 18;

/// A PostgreSQL server and its tools on this machine.
struct Installation {
  fs::path bin;
  fs::path share;
  int major = 0;

  /// The path of one of its programs. Throws an Error that names the package if it is missing.
  [[nodiscard]] std::string program(const std::string& name) const;

  /// Changes with whatever shapes initdb's result: the server, libc's collations, the locales.
  [[nodiscard]] std::string fingerprint() const;

  /// Changes when an extension or the time zone data is installed, upgraded or removed.
  [[nodiscard]] std::string extension_fingerprint() const;

  /// The environment's PATH, made to find this installation's psql and its kin. No other program
  /// on it is hidden.
  [[nodiscard]] std::string path_for(const Environment& environment) const;
};

/// All that are on PATH or in the Debian, RHEL, source and conda layouts, the preferred first:
/// the newest tested version, and among equals the first on PATH.
std::vector<Installation> list_installations();

/// `wanted` is a major version, a folder of programs, or empty for the preferred one.
Installation find_installation(const std::string& wanted);

}  // namespace mayfly::postgres
