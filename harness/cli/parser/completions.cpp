#include <fmt/core.h>

#include "base/strings.hpp"
#include "cli/parser/manual.hpp"

namespace mayfly::cli {
namespace {

/// What may stand for an option's value or an operand, judged by how the help shows it.
struct Candidates {
  enum Kind { nothing, choice, folder, file, command };
  Kind kind = nothing;
  std::string words;  ///< For a choice, with spaces between them.
};

Candidates candidates_for(const std::string& shown) {
  if (shown.contains("COMMAND")) return {Candidates::command};
  if (shown.contains("DIR")) return {Candidates::folder};
  if (shown.contains("FILE") || shown.contains("PATH") || shown.contains(".json")) {
    return {Candidates::file};
  }
  if (!shown.contains("|") || shown != to_lower(shown)) return {};
  return {Candidates::choice,
          replace_all(replace_all(replace_all(shown, "[", ""), "]", ""), "|", " ")};
}

/// Sets `action` to compgen's arguments.
std::string bash_action(const std::string& shown) {
  const auto [kind, words] = candidates_for(shown);
  if (kind == Candidates::choice) return fmt::format("action=(-W {})", shell_quote(words));
  if (kind == Candidates::nothing) return "action=(-W '')";
  return fmt::format("action=(-{})", kind == Candidates::folder ? 'd'
                                     : kind == Candidates::file ? 'f'
                                                                : 'c');
}

std::string zsh_action(const std::string& shown) {
  const auto [kind, words] = candidates_for(shown);
  if (kind == Candidates::choice) return "(" + words + ")";
  if (kind == Candidates::nothing) return " ";
  return kind == Candidates::folder ? "_files -/" : kind == Candidates::file ? "_files" : "_normal";
}

std::string zsh_escape(std::string text) {
  for (const std::string special : {"\\", "[", "]", ":"}) {
    text = replace_all(text, special, "\\" + special);
  }
  return text;
}

std::string fish_quote(std::string_view text) {
  return "'" + replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'") + "'";
}

std::string fish_action(const std::string& shown) {
  const auto [kind, words] = candidates_for(shown);
  if (kind == Candidates::choice) return "-f -a " + fish_quote(words);
  if (kind == Candidates::folder) return "-f -a '(__fish_complete_directories)'";
  if (kind == Candidates::command) return "-a '(__fish_complete_command)'";
  return kind == Candidates::file ? "-F" : "-f";
}

}  // namespace

std::string bash_completion(const std::vector<Command>& commands) {
  std::string names;
  std::string cases;
  for (const auto& command : commands) {
    names += command.name + " ";
    std::string flags;
    for (const auto& option : command.options) {
      flags += "--" + option.name + " ";
      if (option.value.empty()) continue;
      cases += fmt::format("    '{} --{}'*) {} ;;\n", command.name, option.name + " ",
                           bash_action(option.value));
    }
    cases += fmt::format("    '{0} '*' -') action=(-W '{1}--help') ;;\n    '{0} '*) {2} ;;\n",
                         command.name, flags,
                         command.operands.empty() ? fmt::format("action=(-W '{}--help')", flags)
                                                  : bash_action(command.operands));
  }
  return fmt::format(R"sh(# shellcheck shell=bash
_mayfly() {{
  local current=$2 previous=$3 action=(-W '{}--help --version') i
  for ((i = 2; i < COMP_CWORD; i++)); do
    if [[ ${{COMP_WORDS[i]}} == -- ]] && ((i + 1 < COMP_CWORD)); then
      compopt -o default 2>/dev/null
      return
    fi
  done
  [[ $previous == = ]] && previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  ((COMP_CWORD > 1)) && case "${{COMP_WORDS[1]}} $previous ${{current:0:1}}" in
{}  esac
  [[ ${{action[0]}} == -[df] ]] && compopt -o filenames 2>/dev/null
  mapfile -t COMPREPLY < <(compgen "${{action[@]}}" -- "$current")
}}
complete -F _mayfly mayfly
)sh",
                     names, cases);
}

std::string zsh_completion(const std::vector<Command>& commands) {
  std::string names;
  std::string cases;
  for (const auto& command : commands) {
    names += fmt::format("    {}\n", shell_quote(command.name + ":" + command.summary));
    std::vector<std::string> specs{"'--help[Print the help]'"};
    for (const auto& option : command.options) {
      const std::string help = zsh_escape(option.help);
      specs.push_back(shell_quote(
          option.value.empty() ? fmt::format("--{}[{}]", option.name, help)
                               : fmt::format("*--{}=[{}]:{}:{}", option.name, help,
                                             zsh_escape(option.value), zsh_action(option.value))));
    }
    if (!command.operands.empty()) {
      specs.push_back(shell_quote((command.wraps_command ? "*:::command:" : "*:operand:") +
                                  zsh_action(command.operands)));
    }
    cases +=
        fmt::format("  {}) _arguments -S \\\n    {} ;;\n", command.name, join(specs, " \\\n    "));
  }
  return fmt::format(R"sh(#compdef mayfly
if ((CURRENT == 2)); then
  local -a subcommands=(
{}  )
  _describe command subcommands
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)sh",
                     names, cases);
}

std::string fish_completion(const std::vector<Command>& commands) {
  std::string script = "complete -c mayfly -n __fish_use_subcommand -f -l help -l version\n";
  for (const auto& command : commands) {
    script += fmt::format("complete -c mayfly -n __fish_use_subcommand -f -a {} -d {}\n",
                          command.name, fish_quote(command.summary));
    const std::string start =
        fmt::format("complete -c mayfly -n '__fish_seen_subcommand_from {}'", command.name);
    script += fmt::format("{} {}\n", start, fish_action(command.operands));
    for (const auto& option : command.options) {
      script += fmt::format("{} -l {} -d {}{}\n", start, option.name, fish_quote(option.help),
                            option.value.empty() ? "" : " -r " + fish_action(option.value));
    }
  }
  return script;
}

}  // namespace mayfly::cli
