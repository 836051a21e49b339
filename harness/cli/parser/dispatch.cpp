#include <getopt.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "cli/output/console.hpp"
#include "cli/parser/command.hpp"
#include "cli/parser/help.hpp"

namespace mayfly::cli {
namespace {

constexpr int first_long_code = 256;

template <typename Named>
std::string nearest_name(std::string_view word, const std::vector<Named>& items) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const auto& item : items) names.push_back(item.name);
  return nearest_word(word, names);
}

/// Applies the options and returns the operands.
std::vector<std::string> parse(const Command& command, std::vector<std::string> words) {
  // "+" stops at the first operand; "-" returns operands in place, as code 1.
  std::string letters = command.wraps_command ? "+:" : "-:";
  std::vector<option> table;
  for (const auto& known : command.options) {
    const int takes = known.value.empty() ? no_argument : required_argument;
    const int code =
        known.letter != '\0' ? known.letter : first_long_code + static_cast<int>(table.size());
    table.push_back({known.name.c_str(), takes, nullptr, code});
    if (known.letter != '\0') letters += fmt::format("{}{}", known.letter, takes != 0 ? ":" : "");
  }
  table.push_back({});
  std::vector<char*> pointers;
  pointers.reserve(words.size());
  for (auto& word : words) pointers.push_back(word.data());

  std::vector<std::string> operands;
  for (optind = 0;;) {
    const auto at = static_cast<size_t>(std::max(optind, 1));
    const int code = getopt_long(static_cast<int>(words.size()), pointers.data(), letters.c_str(),
                                 table.data(), nullptr);
    if (code == -1) break;
    if (code == 1) {
      operands.emplace_back(optarg);
      continue;
    }
    const std::string typed =
        words[at].starts_with("--") ? split(words[at], '=').front() : words[at].substr(0, 2);
    const auto known =
        std::find_if(command.options.begin(), command.options.end(), [&](const auto& o) {
          return typed == "--" + o.name || typed == std::string{'-', o.letter};
        });
    // Abbreviations are refused too: a later option could make one ambiguous.
    if (known == command.options.end()) {
      throw Error("unknown option {}; did you mean --{}? `mayfly {} --help` lists them", typed,
                  nearest_name(typed.substr(std::min<size_t>(2, typed.size())), command.options),
                  command.name);
    }
    if (code == ':') throw Error("{} needs a value: {}", typed, known->value);
    if (code == '?') throw Error("{} takes no value", typed);
    try {
      known->set(optarg != nullptr ? optarg : "true");
    } catch (const Error& error) {
      throw Error("{}: {}", typed, error.what());
    }
  }
  operands.insert(operands.end(), words.begin() + optind, words.end());
  return operands;
}

}  // namespace

std::string mayfly_version() {
  return MAYFLY_VERSION;
}

int dispatch(std::vector<Command> commands, const std::vector<std::string>& arguments) {
  if (arguments.empty()) throw Error("no command was given\n\n{}", trim(overview(commands)));
  const std::string& name = arguments.front();
  if (name == "--version" || name == "-V") {
    print_result("mayfly " + mayfly_version() + "\n");
    return 0;
  }
  if (name == "--help" || name == "-h" || name == "help") {
    if (arguments.size() > 1 && !arguments[1].starts_with('-') && arguments[1] != "help") {
      return dispatch(std::move(commands), {arguments[1], "--help"});
    }
    print_result(overview(commands));
    return 0;
  }
  const auto command = std::find_if(commands.begin(), commands.end(),
                                    [&](const Command& known) { return known.name == name; });
  if (command == commands.end()) {
    throw Error("unknown command {}; did you mean {}? `mayfly --help` lists them",
                shell_quote(name), nearest_name(name, commands));
  }

  bool wants_help = false;
  command->options.push_back(
      {"help", "", "Print this help", [&](const std::string&) { wants_help = true; }, 'h'});
  const auto operands = parse(*command, arguments);
  if (wants_help) {
    print_result(command_help(*command));
    return 0;
  }
  if (command->operands.empty() && !operands.empty()) {
    throw Error("unexpected {}; `mayfly {} --help` shows the usage", shell_quote(operands.front()),
                name);
  }
  return command->run(operands);
}

}  // namespace mayfly::cli
