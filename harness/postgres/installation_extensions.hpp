#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "postgres/installation.hpp"

// Users name an extension as CREATE EXTENSION does ("vector") or by its conda-forge package
// ("pgvector"). Everything here takes both.

namespace mayfly::postgres {

/// The conda-forge package of an extension that is known not to come with PostgreSQL.
std::optional<std::string> known_package_of(std::string_view extension);

/// Those of `extensions` that the installation does not have.
std::vector<std::string> missing_extensions(const Installation& installation,
                                            const std::vector<std::string>& extensions);

/// "mayfly install 17 pgvector".
std::string install_command(int major, const std::vector<std::string>& extensions);

/// The remedy, if `output` holds the server's error for an extension that is not installed.
std::optional<std::string> missing_extension_remedy(const Installation& installation,
                                                    std::string_view output);

}  // namespace mayfly::postgres
