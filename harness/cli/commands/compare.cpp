#include "cli/commands/experiment_commands.hpp"
#include "cli/output/console.hpp"

namespace mayfly::cli {
namespace {

int run_compare(ExperimentFlags& flags, const std::vector<std::string>& words) {
  if (words.empty()) throw Error("name the command to time: mayfly compare -- COMMAND...");
  return conduct_experiment(flags, flags.server.resolve(),
                            *bench::command_workload(words, print_message), words);
}

}  // namespace

Command compare_subcommand() {
  const auto flags = std::make_shared<ExperimentFlags>();
  return {.name = "compare",
          .operands = "-- COMMAND...",
          .summary = "Time COMMAND on tmpfs and on disk, and say whether RAM shortens it",
          .options = flags->compare_options(),
          .run = [flags](const auto& words) { return run_compare(*flags, words); },
          .wraps_command = true};
}

}  // namespace mayfly::cli
