#include "cli/commands/all.hpp"
#include "cli/commands/reset_flags.hpp"
#include "integrations/cpp/mayfly/database.hpp"

namespace mayfly::cli {

Command reset_subcommand() {
  const DatabaseFlags flags;
  return {.name = "reset",
          .operands = "[STATE]",
          .summary = "Put a database back to the fixtures, or into a saved STATE",
          .options = flags.options(),
          .run = [=](const std::vector<std::string>& words) {
            if (words.size() > 1 || (!words.empty() && words[0].empty()))
              throw Error("name one saved state or none; a database is chosen with --database");
            flags.run(&mayfly::reset, words.empty() ? "" : words[0]);
            return 0;
          }};
}

}  // namespace mayfly::cli
