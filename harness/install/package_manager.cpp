#include "install/package_manager.hpp"

#include "base/error.hpp"
#include "base/strings.hpp"
#include "os/process/process.hpp"

namespace mayfly::install {
namespace {

fs::path find_package_manager() {
  for (const char* name : {"micromamba", "mamba", "conda", "pixi"}) {
    if (const auto program = find_program(name, inherited_environment())) return *program;
  }
  // After their shell set-up these are shell functions, and the variables name the programs.
  for (const char* variable : {"MAMBA_EXE", "CONDA_EXE"}) {
    const auto program = inherited_variable(variable);
    if (program && access(program->c_str(), X_OK) == 0) return *program;
  }
  throw Error(
      "`mayfly install` needs micromamba, mamba, conda or pixi, and none is on PATH; micromamba is "
      "a single file that needs no root");
}

}  // namespace

PackageManager::PackageManager() : program_(find_package_manager()) {}

fs::path PackageManager::create(const fs::path& folder, const std::set<std::string>& packages,
                                int output) const {
  const auto run = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), program_);
    const ExitStatus status = Process({.arguments = arguments,
                                       .environment = inherited_environment(),
                                       .output = output,
                                       .errors = output,
                                       .stop_signal = SIGTERM})
                                  .wait();
    if (status.ok()) return;
    throw Error(
        "{} {}, so nothing was changed; its message above says whether it could not reach "
        "conda-forge, or found no build of {} that fit together",
        name(), status.describe(), join({packages.begin(), packages.end()}, ", "));
  };
  const auto with_packages = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), packages.begin(), packages.end());
    return arguments;
  };
  if (name() == "pixi") {
    run({"init", "--channel", "conda-forge", folder});
    run(with_packages({"add", "--manifest-path", folder / "pixi.toml"}));
    return folder / ".pixi/envs/default";
  }
  run(with_packages({"create", "--yes", "--prefix", folder / "env", "--override-channels",
                     "--channel", "conda-forge"}));
  return folder / "env";
}

}  // namespace mayfly::install
