#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/parser/command.hpp"
#include "sandbox/options.hpp"

namespace mayfly::cli {

/// The server options, from flags and mayfly.yaml.
struct Config {
  sandbox::SandboxOptions sandbox;
  bool use_cache = true;
  bool keep_on_failure = false;
  fs::path json;  ///< Empty for none.
};

/// Collects server options from the command line, to lay them over the file's.
/// Copies share what was collected, so a command's `run` can capture one by value.
class ConfigFlags {
 public:
  ConfigFlags();

  /// Every server option, and --config.
  [[nodiscard]] std::vector<Option> options() const;

  /// Only the named ones, and --config.
  [[nodiscard]] std::vector<Option> options(const std::vector<std::string>& names) const;

  /// Reads mayfly.yaml, applies the flags and checks the result.
  [[nodiscard]] Config resolve() const;

 private:
  struct Given;
  std::shared_ptr<Given> given_;
};

}  // namespace mayfly::cli
