#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace mayfly::cli {

struct Option {
  std::string name;   ///< "storage" for --storage.
  std::string value;  ///< As the help shows it; empty for a switch.
  std::string help;
  /// Called for each use, in order. A switch gets "true". An Error is reported with the option.
  std::function<void(const std::string&)> set;
  char letter = '\0';  ///< The short form, if there is one.
};

/// An option without a value, which sets `flag`.
inline Option switch_option(std::string name, std::string help, const std::shared_ptr<bool>& flag) {
  return {std::move(name), "", std::move(help), [flag](const std::string&) { *flag = true; }};
}

/// A subcommand. Parsing, --help, the manual page and the completions all come from this.
struct Command {
  std::string name;
  std::string operands;  ///< As the help shows them; empty if there are none.
  std::string summary;
  std::vector<Option> options;
  /// Returns the exit status.
  std::function<int(const std::vector<std::string>& operands)> run;
  /// The operands are a command line, so options end at the first of them.
  bool wraps_command = false;
};

/// "0.1.0".
std::string mayfly_version();

/// Runs the command that `arguments` name, or prints the help or the version.
int dispatch(std::vector<Command> commands, const std::vector<std::string>& arguments);

}  // namespace mayfly::cli
