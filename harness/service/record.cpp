#include "service/record.hpp"

#include "base/strings.hpp"
#include "formats/pairs.hpp"

namespace mayfly::service {

Environment fields_of(const Owner& owner) {
  return {{"project", owner.folder}, {"config", owner.config}};
}

Environment fields_of(const ServiceRecord& record) {
  return {{"variables", formats::pack_pairs(record.variables)},
          {"host", record.endpoint.host},
          {"port", std::to_string(record.endpoint.port)},
          {"user", record.endpoint.user},
          {"password", record.endpoint.password},
          {"database", record.endpoint.database},
          {"bin", record.installation.bin},
          {"version", record.version},
          {"storage", record.storage},
          {"folder", record.folder},
          {"started", std::to_string(record.started)},
          {"flags", record.origin.flags},
          {"postgres", record.origin.postgres},
          {"options", formats::pack_pairs(record.origin.options)},
          {"key", record.origin.key},
          {"provenance", record.origin.provenance}};
}

Owner read_owner(Environment fields) {
  return {fields["project"], fields["config"]};
}

std::optional<ServiceRecord> read_record(Environment fields) {
  if (!fields.contains("variables")) return std::nullopt;
  return ServiceRecord{.variables = formats::unpack_pairs(fields["variables"]),
                       .endpoint = {fields["host"], parse_number<int>(fields["port"]).value_or(0),
                                    fields["user"], fields["password"], fields["database"]},
                       .installation = {.bin = fields["bin"]},
                       .version = fields["version"],
                       .storage = fields["storage"],
                       .folder = fields["folder"],
                       .started = parse_number<std::time_t>(fields["started"]).value_or(0),
                       .origin = {.flags = fields["flags"],
                                  .postgres = fields["postgres"],
                                  .options = formats::unpack_pairs(fields["options"]),
                                  .key = fields["key"],
                                  .provenance = fields["provenance"]}};
}

}  // namespace mayfly::service
