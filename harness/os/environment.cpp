#include "os/environment.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "base/strings.hpp"

namespace mayfly::inline os {

const Environment& inherited_environment() {
  static const Environment inherited = [] {
    Environment variables;
    for (char** entry = environ; *entry != nullptr; ++entry) {
      const std::string_view text = *entry;
      const size_t equals = text.find('=');
      if (equals == std::string_view::npos) continue;
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
    return variables;
  }();
  return inherited;
}

std::optional<std::string> inherited_variable(const std::string& name) {
  const auto found = inherited_environment().find(name);
  if (found == inherited_environment().end() || found->second.empty()) return std::nullopt;
  return found->second;
}

void hide_variables(std::string_view prefix) {
  for (const auto& [name, value] : inherited_environment()) {
    if (name.starts_with(prefix)) unsetenv(name.c_str());
  }
}

std::vector<fs::path> search_path(const Environment& environment) {
  const auto path = environment.find("PATH");
  std::vector<fs::path> folders;
  for (const auto& folder :
       split(path == environment.end() ? "/usr/bin:/bin" : path->second, ':')) {
    folders.emplace_back(folder.empty() ? "." : folder);
  }
  return folders;
}

std::optional<fs::path> find_program(const std::string& name, const Environment& environment) {
  if (name.contains("/")) return name;
  std::optional<fs::path> not_executable;
  for (const auto& folder : search_path(environment)) {
    fs::path candidate = folder / name;
    struct stat status{};
    if (stat(candidate.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    if (access(candidate.c_str(), X_OK) == 0) return candidate;
    if (!not_executable) not_executable = candidate;
  }
  return not_executable;
}

}  // namespace mayfly::inline os
