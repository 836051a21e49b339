#pragma once

#include <memory>
#include <optional>

#include "cli/command.hpp"
#include "os/stopwatch.hpp"

namespace mayfly {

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

/// "90", "90s", "1.5 min", "2h", "1d". Nothing for any other text.
std::optional<Seconds> parse_duration(std::string_view text);

/// Stops the server of that name, if there is one, and sweeps what it left.
void stop_service(const std::string& name);

Command start_subcommand();
Command exec_subcommand();
Command doctor_subcommand();
Command generate_subcommand();

}  // namespace mayfly
