#pragma once

#include <memory>

#include "cli/output/variable_format.hpp"
#include "cli/parser/command.hpp"
#include "service/lookup.hpp"

namespace mayfly::cli {

/// --format, which sets `format`.
Option format_option(const std::shared_ptr<VariableFormat>& format);

/// The server that a command is to use.
struct ChosenServer {
  /// Kept awake while this object lives. Nothing inside `mayfly run` or a `command:` step.
  std::optional<service::Service> service;
  /// The whole environment for a client of it. It lacks MAYFLY_API only in a `command:` step.
  Environment environment;

  /// MAYFLY_API. Throws an Error in a `command:` step, which has no fresh databases or resets.
  [[nodiscard]] const std::string& api() const;
};

/// The flags that choose a started server. Copies share their values, so a command's `run` can
/// capture one by value.
class ServerFlags {
 public:
  ServerFlags();

  [[nodiscard]] Option name_option(std::string help = "The server's name (default: default)") const;

  /// --name and --allow-stale, for a command that calls choose().
  [[nodiscard]] std::vector<Option> options() const;
  [[nodiscard]] Option stale_option() const;

  [[nodiscard]] bool has_name() const;
  [[nodiscard]] std::string name() const;

  /// The server of that name or else the project's, if it is running or starting.
  [[nodiscard]] std::optional<service::Service> find() const;

  /// The same once it is ready, kept awake. Throws an Error with the remedy if there is none, or
  /// if it is stale and that is not allowed.
  [[nodiscard]] service::Service ready() const;

  /// The innermost server unless one is named: the enclosing run's, the one whose variables were
  /// inherited, or the project's. Throws as ready() does.
  [[nodiscard]] ChosenServer choose() const;

  void allow_stale() const;

  /// A clause for a message that find() found nothing: the servers that do run. May be empty.
  [[nodiscard]] static std::string list_others();

 private:
  [[nodiscard]] service::Service checked(std::optional<service::Service> found) const;

  struct Given;
  std::shared_ptr<Given> given_;
};

}  // namespace mayfly::cli
