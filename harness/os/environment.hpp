#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "os/files.hpp"

namespace mayfly::inline os {

using Environment = std::map<std::string, std::string>;

/// The variables that this process was started with.
const Environment& inherited_environment();

/// An inherited variable; nothing where it is unset or empty.
std::optional<std::string> inherited_variable(const std::string& name);

/// Hides variables from the libraries in this process. inherited_environment() keeps them.
/// Call it before any thread starts.
void hide_variables(std::string_view prefix);

/// The folders of the environment's PATH, in order.
std::vector<fs::path> search_path(const Environment& environment);

/// What a shell would run for `name`. A name with a slash is returned as it is.
std::optional<fs::path> find_program(const std::string& name, const Environment& environment);

}  // namespace mayfly::inline os
