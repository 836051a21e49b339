#pragma once

#include <string>
#include <vector>

namespace mayfly::cli {

using Table = std::vector<std::vector<std::string>>;

/// One line for each row, after `indent`, with the columns aligned left and two spaces apart.
std::string align_columns(const Table& rows, const std::string& indent = "");

}  // namespace mayfly::cli
