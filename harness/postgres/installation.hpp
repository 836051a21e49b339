#pragma once

#include <optional>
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

  /// Changes with whatever shapes initdb's result: the server, the collations of libc and ICU, the
  /// locales. The same packages give the same value, wherever and whenever they were installed.
  [[nodiscard]] std::string fingerprint() const;

  /// Changes when an extension or the time zone data is installed, upgraded or removed.
  [[nodiscard]] std::string extension_fingerprint() const;

  /// Whether `file` is a program of PostgreSQL's or a shared library, from a conda package that
  /// extension_fingerprint() names. conda writes the prefix into those, so no two installs agree.
  [[nodiscard]] bool is_packaged_code(const fs::path& file) const;

  /// The environment's PATH, made to find this installation's psql and its other client programs.
  /// No other program on it is hidden.
  [[nodiscard]] std::string path_for(const Environment& environment) const;
};

/// Where `mayfly install` puts PostgreSQL: MAYFLY_INSTALL_DIR, else /opt/mayfly for root, whose
/// server runs under another id and could not enter root's home, else the user's data folder.
/// Empty for a user without a home.
fs::path install_folder();

/// The link in an install folder that leads to the current installation of a version.
fs::path installed_link(const fs::path& folder, int major);

/// The installation whose `postgres` and `initdb` are in `folder`.
std::optional<Installation> inspect_installation(const fs::path& folder);

/// All that are on PATH, in the Debian, RHEL, source and conda layouts, or from `mayfly install`,
/// the preferred first: the newest tested version, and among equals the first on PATH. Those of
/// `mayfly install` come last, so that one project's version does not become every other's.
std::vector<Installation> list_installations();

/// `wanted` is a major version, a folder of programs, or empty for the preferred one. For a
/// version, that of `mayfly install` comes first. An installation that lacks one of `extensions` is
/// passed over. The one that is returned also becomes the source of libpq.
Installation find_installation(const std::string& wanted,
                               const std::vector<std::string>& extensions = {});

}  // namespace mayfly::postgres
