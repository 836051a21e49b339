#include <map>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "cli/commands/all.hpp"
#include "cli/output/console.hpp"
#include "cli/parser/manual.hpp"

namespace mayfly::cli {

Command generate_subcommand() {
  const auto generate = [](const std::vector<std::string>& words) {
    const std::map<std::string, decltype(&manual_page)> writers{{"man", manual_page},
                                                                {"bash", bash_completion},
                                                                {"zsh", zsh_completion},
                                                                {"fish", fish_completion}};
    const auto writer = writers.find(join(words, " "));
    if (writer == writers.end()) throw Error("say what to generate: man, bash, zsh or fish");
    print_result(writer->second(all_commands()));
    return 0;
  };
  return {.name = "generate",
          .operands = "man|bash|zsh|fish",
          .summary = "Print the manual page, or the completions for a shell",
          .run = generate};
}

}  // namespace mayfly::cli
