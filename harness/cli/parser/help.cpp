#include "cli/parser/help.hpp"

#include <fmt/core.h>

#include "base/strings.hpp"

namespace mayfly::cli {
namespace {

constexpr size_t line_width = 100;

std::string entry(const std::string& term, size_t indent, const std::string& text) {
  std::string lines = "  " + term;
  size_t column = lines.size();
  if (column + 1 > indent) column = line_width;
  for (const auto& word : split(text, ' ')) {
    if (column + 1 + word.size() > line_width) {
      lines += '\n';
      column = 0;
    }
    const size_t start = std::max(indent, column) + 1;
    lines.append(start - column, ' ').append(word);
    column = start + word.size();
  }
  return lines + '\n';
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
