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
  fs::path file;                        ///< The mayfly.yaml that was read; empty for none.
  std::vector<std::string> extensions;  ///< What `mayfly install` gets, and a run requires.
  std::string wanted_postgres;          ///< As it was given, before resolve() picks one.
  bool use_cache = true;
  fs::path log;   ///< Empty for none, "-" for standard error.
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
  [[nodiscard]] Config read() const;

  /// read(), for a command that starts a server: it also picks a PostgreSQL that has the
  /// extensions.
  [[nodiscard]] Config resolve() const;

  /// What was collected, as text from which unpack() in any process and folder gets the same.
  [[nodiscard]] std::string pack() const;
  static ConfigFlags unpack(const std::string& text);

  /// `earlier` with these flags laid over it, as flags are laid over mayfly.yaml.
  [[nodiscard]] ConfigFlags over(const ConfigFlags& earlier) const;

 private:
  struct Given;
  std::shared_ptr<Given> given_;
};

}  // namespace mayfly::cli
