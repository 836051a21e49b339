#include "builder/variables.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "base/characters.hpp"
#include "base/strings.hpp"

namespace mayfly::builder {
namespace {

/// The command gets other values of these than mayfly did.
bool is_replaced(const std::string& name) {
  return is_one_of(name, {"_", "PWD", "OLDPWD", "SHLVL", "PGHOST", "PGPORT", "PGUSER", "PGPASSWORD",
                          "PGDATABASE", "PGSSLMODE", "DATABASE_URL"}) ||
         name.starts_with("MAYFLY_");
}

/// Whether it differs between two terminals, or two runs of one CI job.
bool describes_session(std::string_view name) {
  // clang-format off
  constexpr std::array prefixes{
      "TERM_", "SSH_", "TMUX_", "XDG_SESSION_", "DBUS_", "GNOME_", "KONSOLE_", "KITTY_", "ITERM_",
      "ALACRITTY_", "WEZTERM_", "WT_", "WSL_", "DIRENV_", "STARSHIP_", "ATUIN_",
      "VSCODE_", "PYCHARM_", "IDEA_", "PYDEVD_", "DEBUGPY_", "PYTEST_", "COV_CORE_", "COVERAGE_",
      "npm_lifecycle_", "GITHUB_", "RUNNER_", "ACTIONS_", "CI_", "GITLAB_", "CIRCLE_", "BUILDKITE_",
      "BUILD_", "JOB_", "JENKINS_", "KUBERNETES_"};
  return std::ranges::any_of(prefixes, [&](const char* prefix) { return name.starts_with(prefix); }) ||
         is_one_of(name, {
             "TERM", "COLORTERM", "COLUMNS", "LINES", "LS_COLORS", "PS1", "TMUX", "STY", "DISPLAY",
             "WINDOWID", "XAUTHORITY", "GPG_TTY", "HOSTNAME", "INVOCATION_ID", "JOURNAL_STREAM",
             "SYSTEMD_EXEC_PID", "ImageVersion", "MAKEFLAGS", "MAKELEVEL", "MFLAGS", "SUDO_COMMAND",
             "PYTHONHASHSEED", "PYTHONUNBUFFERED", "DJANGO_TEST_PROCESSES", "TEST_RUN_PIPE",
             "RUN_TEST_IDS_PIPE"});
  // clang-format on
}

}  // namespace

void find_named_variables(const fixture::FixtureSpec& command, std::string_view text,
                          std::set<std::string>& names) {
  const auto is_in_name = [](char c) { return is_letter(c) || is_digit(c) || c == '_'; };
  for (const auto* start = text.begin(); start != text.end();) {
    const auto* end = std::find_if_not(start, text.end(), is_in_name);
    const std::string_view word(start, end);
    const std::string_view before(text.begin(), start);
    const bool looks_like_one =
        before.ends_with('$') || before.ends_with("${") ||
        (!word.empty() && !is_digit(word.front()) &&
         std::ranges::none_of(word, [](char c) { return c >= 'a' && c <= 'z'; }));
    if (describes_session(word) || (looks_like_one && !command.inputs.empty())) names.emplace(word);
    start = std::find_if(end, text.end(), is_in_name);
  }
}

std::vector<snapshot::Variable> counted_variables(const fixture::FixtureSpec& command,
                                                  const SnapshotSpec& spec,
                                                  const snapshot::StepReads& place) {
  const auto counts = [&](const std::string& name) {
    if (is_replaced(name) || spec.extra_variables.contains(name)) return false;
    if (command.environment) {
      return std::ranges::any_of(*command.environment, [&](const std::string& pattern) {
        return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
      });
    }
    return (command.inputs.empty() && !describes_session(name)) ||
           std::ranges::binary_search(place.named_variables, name);
  };
  std::vector<snapshot::Variable> variables;
  for (const auto& [name, value] : inherited_environment()) {
    // PATH and its kin move with the project.
    if (counts(name))
      variables.push_back({name, digest_of(replace_all(value, place.folder, {"\0", 1}))});
  }
  return variables;
}

std::optional<std::string> changed_variable(const std::vector<snapshot::Variable>& before,
                                            const std::vector<snapshot::Variable>& now) {
  const auto [old_one, new_one] = std::ranges::mismatch(
      before, now,
      [](const auto& a, const auto& b) { return a.name == b.name && a.digest == b.digest; });
  if (old_one == before.end())
    return new_one == now.end() ? std::nullopt : std::optional(new_one->name);
  return new_one == now.end() ? old_one->name : std::min(old_one->name, new_one->name);
}

}  // namespace mayfly::builder
