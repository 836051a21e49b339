#include "cli/commands/all.hpp"
#include "cli/commands/reset_flags.hpp"
#include "integrations/cpp/mayfly/database.hpp"

namespace mayfly::cli {

Command save_subcommand() {
  const DatabaseFlags flags;
  return {.name = "save",
          .operands = "STATE",
          .summary = "Save what a database holds as STATE, for resets and fresh databases",
          .options = flags.options(),
          .run = [=](const std::vector<std::string>& words) {
            if (words.size() != 1 || words[0].empty())
              throw Error("give the state one name, as in `mayfly save logged_in`");
            flags.run(&mayfly::save, words[0]);
            return 0;
          }};
}

}  // namespace mayfly::cli
