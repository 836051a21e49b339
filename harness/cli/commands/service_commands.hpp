#pragma once

#include <memory>

#include "cli/parser/command.hpp"

namespace mayfly::cli {

constexpr const char* default_service = "default";

/// The value of --name. Copies share it, so a command's `run` can capture one by value.
class NameFlag {
 public:
  [[nodiscard]] Option option(std::string help = "The server's name (default: default)") const;
  [[nodiscard]] bool is_given() const { return !name_->empty(); }
  [[nodiscard]] std::string name() const { return is_given() ? *name_ : default_service; }

 private:
  std::shared_ptr<std::string> name_ = std::make_shared<std::string>();
};

/// An option without a value, which sets `flag`.
Option switch_option(std::string name, std::string help, const std::shared_ptr<bool>& flag);

/// Stops the server of that name, if there is one, and sweeps what it left.
void stop_service(const std::string& name);

Command start_subcommand();
Command exec_subcommand();
Command doctor_subcommand();
Command generate_subcommand();

}  // namespace mayfly::cli
