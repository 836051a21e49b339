#include "cli/commands/service_commands.hpp"

#include <nlohmann/json.hpp>

#include "base/strings.hpp"
#include "cli/commands/all.hpp"
#include "cli/commands/variable_format.hpp"
#include "cli/output/console.hpp"
#include "cli/output/table.hpp"
#include "service/registry.hpp"

namespace mayfly::cli {
namespace {

/// As pg_ctl and systemctl have it.
constexpr int not_running_status = 3;

Command env_subcommand() {
  const NameFlag flag;
  const auto format = std::make_shared<VariableFormat>();
  return {.name = "env",
          .summary = "Print the variables of a started server",
          .options = {flag.option(), format_option(format)},
          .run = [=](const auto&) {
            const service::Service service = service::ready_service(flag.name(), print_message);
            service.keep_awake();
            print_variables(service.record()->variables, service.record()->endpoint, *format);
            return 0;
          }};
}

nlohmann::ordered_json facts_of(const service::Service& service) {
  nlohmann::ordered_json facts{{"name", service.name()},
                               {"state", service.record() ? "running" : "starting"},
                               {"pid", service.pid().value_or(0)}};
  if (const auto& record = service.record()) {
    facts.update({{"postgresql", record->version},
                  {"storage", record->storage},
                  {"host", record->endpoint.host},
                  {"port", record->endpoint.port},
                  {"database", record->endpoint.database},
                  {"user", record->endpoint.user},
                  {"started", format_time(record->started)},
                  {"folder", record->folder}});
  }
  return facts;
}

std::string status_table(const nlohmann::ordered_json& servers) {
  Table rows{
      {"NAME", "STATE", "PID", "POSTGRESQL", "STORAGE", "HOST", "PORT", "DATABASE", "STARTED"}};
  for (const auto& facts : servers) {
    std::vector<std::string> row;
    for (const auto& heading : rows.front()) {
      const auto value = facts.value(to_lower(heading), nlohmann::ordered_json("-"));
      row.push_back(value.is_string() ? value.get<std::string>() : value.dump());
    }
    rows.push_back(row);
  }
  return align_columns(rows);
}

int status(const NameFlag& flag, bool as_json) {
  auto servers = nlohmann::ordered_json::array();
  for (const auto& service : service::list_services(print_message)) {
    if (!flag.is_given() || service.name() == flag.name()) servers.push_back(facts_of(service));
  }
  if (as_json) {
    print_result(servers.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
  } else if (!servers.empty()) {
    print_result(status_table(servers));
  } else {
    print_message(flag.is_given() ? "'" + flag.name() + "' is not running" : "nothing is running");
  }
  return flag.is_given() && servers.empty() ? not_running_status : 0;
}

Command status_subcommand() {
  const NameFlag flag;
  const auto as_json = std::make_shared<bool>();
  const auto set_format = [as_json](const std::string& text) {
    if (text != "text" && text != "json") throw Error("'{}' is neither text nor json", text);
    *as_json = text == "json";
  };
  return {.name = "status",
          .summary = "List the started servers",
          .options = {flag.option("Only this server; exit with 3 if it is not running"),
                      {"format", "text|json", "How to print the list (default: text)", set_format}},
          .run = [=](const auto&) { return status(flag, *as_json); }};
}

Command stop_subcommand() {
  const NameFlag flag;
  const auto all = std::make_shared<bool>();
  return {.name = "stop",
          .summary = "Stop a started server, if it is running, and remove everything",
          .options = {flag.option(), switch_option("all", "Stop all of this user's servers", all)},
          .run = [=](const auto&) {
            if (*all && flag.is_given()) throw Error("give either --all or --name");
            if (!*all) {
              stop_service(flag.name());
              return 0;
            }
            for (const auto& service : service::list_services(print_message))
              stop_service(service.name());
            return 0;
          }};
}

}  // namespace

Option NameFlag::option(std::string help) const {
  return {"name", "NAME", std::move(help), [name = name_](const std::string& text) {
            service::check_service_name(text);
            *name = text;
          }};
}

Option switch_option(std::string name, std::string help, const std::shared_ptr<bool>& flag) {
  return {std::move(name), "", std::move(help), [flag](const std::string&) { *flag = true; }};
}

void stop_service(const std::string& name) {
  if (const auto service = service::find_service(name, print_message)) {
    service->stop();
    service::find_service(name, print_message);  // Sweeps, if it had to be killed.
  }
}

std::vector<Command> service_subcommands() {
  return {start_subcommand(), exec_subcommand(),   env_subcommand(),     status_subcommand(),
          stop_subcommand(),  doctor_subcommand(), generate_subcommand()};
}

}  // namespace mayfly::cli
