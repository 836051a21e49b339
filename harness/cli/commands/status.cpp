#include "base/layout.hpp"
#include "base/strings.hpp"
#include "cli/commands/all.hpp"
#include "cli/config/server_flags.hpp"
#include "cli/config/staleness.hpp"
#include "cli/output/console.hpp"
#include "formats/json.hpp"

namespace mayfly::cli {
namespace {

/// As pg_ctl and systemctl have it.
constexpr int not_running_status = 3;

formats::Json status_facts(const service::Service& service) {
  formats::Json::Object facts{{"name", service.name()},
                              {"state", service.record() ? "running" : "starting"},
                              {"pid", service.pid().value_or(0)},
                              {"project", service.owner().folder.string()}};
  if (const auto& record = service.record()) {
    const auto reason = why_stale(*record);
    facts.insert(facts.end(), {{"stale", reason.has_value()},
                               {"stale_reason", reason.value_or("")},
                               {"postgresql", record->version},
                               {"storage", record->storage},
                               {"host", record->endpoint.host},
                               {"port", record->endpoint.port},
                               {"database", record->endpoint.database},
                               {"user", record->endpoint.user},
                               {"started", format_time(record->started)},
                               {"folder", record->folder.string()}});
  }
  return facts;
}

std::string status_cell(const formats::Json* value) {
  if (value == nullptr) return "-";
  if (const auto* text = value->get<std::string>()) return *text;
  return std::string(trim(value->line()));
}

void print_status_table(const formats::Json::Array& servers) {
  TextRows rows{{"NAME", "STATE", "PID", "POSTGRESQL", "STORAGE", "HOST", "PORT", "DATABASE",
                 "STARTED", "PROJECT"}};
  std::vector<std::string> notes;
  for (const auto& facts : servers) {
    std::vector<std::string> row;
    for (const auto& heading : rows.front())
      row.push_back(status_cell(facts.find(to_lower(heading))));
    if (const auto* stale = facts.find("stale"); stale != nullptr && *stale->get<bool>()) {
      row[1] = "stale";
      notes.push_back(fmt::format("'{}' of {} is stale: {}", row.front(), row.back(),
                                  status_cell(facts.find("stale_reason"))));
    }
    rows.push_back(row);
  }
  print_result(align_columns(rows));
  for (const auto& note : notes) print_message(note);
}

int status(const ServerFlags& flags, bool as_json) {
  formats::Json::Array servers;
  if (!flags.has_name()) {
    for (const auto& service : service::list_services(print_message))
      servers.push_back(status_facts(service));
  } else if (const auto service = flags.find()) {
    servers.push_back(status_facts(*service));
  }
  if (as_json) {
    print_result(formats::Json(servers).indented());
  } else if (!servers.empty()) {
    print_status_table(servers);
  } else {
    print_message(flags.has_name() ? "'" + flags.name() + "' is not running"
                                   : "nothing is running");
  }
  return flags.has_name() && servers.empty() ? not_running_status : 0;
}

}  // namespace

Command status_subcommand() {
  const ServerFlags flags;
  const auto as_json = std::make_shared<bool>();
  const auto set_format = [as_json](const std::string& text) {
    if (text != "text" && text != "json") throw Error("'{}' is neither text nor json", text);
    *as_json = text == "json";
  };
  return {.name = "status",
          .summary = "List the started servers, with their projects",
          .options = {flags.name_option("Only this server; exit with 3 if it is not running"),
                      {"format", "text|json", "How to print the list (default: text)", set_format}},
          .run = [=](const auto&) { return status(flags, *as_json); }};
}

}  // namespace mayfly::cli
