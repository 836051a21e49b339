#include "cli/config/server_flags.hpp"

#include "base/strings.hpp"
#include "cli/config/staleness.hpp"
#include "cli/output/console.hpp"
#include "postgres/access.hpp"

namespace mayfly::cli {
namespace {

constexpr const char* api_variable = "MAYFLY_API";

bool is_in_seeding_step() {
  return inherited_variable(postgres::seeding_variable).has_value();
}

bool has_inherited_variables_of(const service::Service& service) {
  return service.record() && service.record()->variables.contains(api_variable) &&
         service.record()->variables.at(api_variable) == inherited_variable(api_variable);
}

/// The server whose variables this process inherited, or its successor. A shell keeps them when it
/// enters another project, where they must not count.
std::optional<service::Service> find_inherited(const std::string& name) {
  service::check_service_name(name);
  const service::Project project = service::find_project(print_message);
  auto found = service::find_named(name, project, print_message);
  if (project.config.empty() && !(found && has_inherited_variables_of(*found))) {
    for (auto& service : service::list_services(print_message)) {
      if (has_inherited_variables_of(service)) return std::move(service);
    }
  }
  if (found && !project.config.empty() && !service::belongs_to(*found, project)) {
    throw Error(
        "this shell has the variables of '{0}', which belongs to {1}, not to this project; pass "
        "--name {0} to use it, or --name default for this project's server",
        name, found->owner().folder.string());
  }
  return found;
}

}  // namespace

Option format_option(const std::shared_ptr<VariableFormat>& format) {
  return {"format", variable_format_names, "How to print the variables (default: sh, for eval)",
          [format](const std::string& text) { *format = parse_variable_format(text); }};
}

const std::string& ChosenServer::api() const {
  if (environment.contains(api_variable)) return environment.at(api_variable);
  throw Error(
      "a `command:` step has no fresh databases or resets, as the fixtures are still being loaded; "
      "run its program directly");
}

struct ServerFlags::Given {
  std::string name;
  bool allows_stale = false;
};

ServerFlags::ServerFlags() : given_(std::make_shared<Given>()) {}

Option ServerFlags::name_option(std::string help) const {
  return {"name", "NAME", std::move(help), [given = given_](const std::string& text) {
            service::check_service_name(text);
            given->name = text;
          }};
}

Option ServerFlags::stale_option() const {
  return switch_option("allow-stale", "Use the server even if its fixtures or options have changed",
                       {given_, &given_->allows_stale});
}

std::vector<Option> ServerFlags::options() const {
  return {name_option("The server's name (default: the enclosing one, else the project's)"),
          stale_option()};
}

void ServerFlags::allow_stale() const {
  given_->allows_stale = true;
}

bool ServerFlags::has_name() const {
  return !given_->name.empty();
}

std::string ServerFlags::name() const {
  return has_name() ? given_->name : service::default_name;
}

std::optional<service::Service> ServerFlags::find() const {
  const service::Project project = service::find_project(print_message);
  auto found = service::find_named(name(), project, print_message);
  if (found || given_->name != service::default_name || !project.config.empty()) return found;
  // Where no mayfly.yaml says otherwise, `--name default` can only mean the one that there is.
  auto services = service::list_services(print_message);
  std::erase_if(services, [&](const service::Service& other) { return other.name() != name(); });
  if (services.size() != 1) return std::nullopt;
  return std::move(services.front());
}

std::string ServerFlags::list_others() {
  std::vector<std::string> others;
  for (const auto& other : service::list_services(print_message))
    others.push_back(fmt::format("'{}' of {}", other.name(), other.owner().folder.string()));
  return others.empty() ? ""
                        : "\nThese are running; use their folder or --name: " + join(others, ", ");
}

service::Service ServerFlags::ready() const {
  return checked(find());
}

service::Service ServerFlags::checked(std::optional<service::Service> found) const {
  if (found && !found->record() && is_in_seeding_step()) {
    throw Error(
        "'{}' is still starting, perhaps until this `command:` step ends; the step's variables "
        "already point at the server that is being seeded, so run its program directly",
        found->name());
  }
  auto service = service::when_ready(std::move(found), print_message);
  const auto named = [](const std::string& name) {
    return name == service::default_name ? "" : " --name " + name;
  };
  if (!service) {
    throw Error("'{}' is not running{}; start it with `mayfly start{}`{}", name(),
                name() == service::default_name ? " in this project" : "", named(name()),
                list_others());
  }
  if (given_->allows_stale) return std::move(*service);
  if (const auto reason = why_stale(*service->record())) {
    throw Error(
        "'{}' is stale: {}\nReplace it with `mayfly start --if-needed{}` and its other options in "
        "{}, or pass --allow-stale to use it as it is.",
        service->name(), *reason, named(service->name()), service->owner().folder.string());
  }
  return std::move(*service);
}

ChosenServer ServerFlags::choose() const {
  const auto inherited = has_name() ? std::nullopt : inherited_variable(service::server_variable);
  if (!has_name() && !inherited && (inherited_variable(api_variable) || is_in_seeding_step()))
    return {.environment = inherited_environment()};

  ServerFlags flags;
  *flags.given_ = {inherited.value_or(given_->name), given_->allows_stale};
  service::Service service = flags.checked(inherited ? find_inherited(*inherited) : find());
  Environment variables = service.record()->variables;
  // Inside an `exec --fresh` on this server, the command stays in that database.
  if (!has_name() && has_inherited_variables_of(service)) {
    for (auto& [name, value] : variables) value = inherited_variable(name).value_or(value);
  }
  Environment environment = postgres::client_environment(service.record()->installation, variables);
  return {std::move(service), std::move(environment)};
}

}  // namespace mayfly::cli
