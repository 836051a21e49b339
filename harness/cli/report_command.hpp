#pragma once

#include "cli/command.hpp"

namespace mayfly {

Command report_subcommand();

}  // namespace mayfly
