#pragma once

#include "cli/parser/command.hpp"

namespace mayfly::cli {

Command report_subcommand();

}  // namespace mayfly::cli
