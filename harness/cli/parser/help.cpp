#include "cli/parser/help.hpp"

#include <fmt/core.h>

#include "base/layout.hpp"
#include "base/strings.hpp"

namespace mayfly::cli {
namespace {

constexpr size_t line_width = 100;

std::string entry(const std::string& term, size_t indent, const std::string& text) {
  const std::string margin(indent + 1, ' ');
  const std::string start = "  " + term;
  return (start.size() < indent ? start + margin.substr(start.size()) : start + "\n" + margin) +
         join(wrap_words(text, line_width - margin.size()), "\n" + margin) + "\n";
}

}  // namespace

std::string overview(const std::vector<Command>& commands) {
  std::string text =
      "mayfly gives a test suite a real, seeded, throwaway PostgreSQL.\n\n"
      "Usage: mayfly COMMAND [options]\n\nCommands:\n";
  for (const auto& command : commands) text += entry(command.name, 12, command.summary);
  return text +
         "\n`mayfly COMMAND --help` lists its options; `mayfly --version` gives the version.\n";
}

std::string command_help(const Command& command) {
  std::string text = fmt::format(
      "{}\n\n{}.\n\nOptions:\n",
      trim(fmt::format("Usage: mayfly {} [options] {}", command.name, command.operands)),
      command.summary);
  for (const auto& option : command.options)
    text += entry(option_synopsis(option), 30, option.help);
  return text;
}

std::string option_synopsis(const Option& option) {
  return fmt::format("{}--{}{}{}", option.letter != '\0' ? fmt::format("-{}, ", option.letter) : "",
                     option.name, option.value.empty() ? "" : " ", option.value);
}

}  // namespace mayfly::cli
