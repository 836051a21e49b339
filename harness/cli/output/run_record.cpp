#include "cli/output/run_record.hpp"

#include <nlohmann/json.hpp>

namespace mayfly::cli {

std::string run_record(const sandbox::Sandbox& sandbox, const RunOutcome& outcome) {
  const double startup = sandbox.startup().total();
  nlohmann::ordered_json seconds{{"startup", startup},
                                 {"run", outcome.run},
                                 {"teardown", outcome.teardown},
                                 {"total", startup + outcome.run + outcome.teardown}};
  for (const char* part : phase_names) {
    seconds[part] = 0.0;
  }
  for (const auto& [part, value] : sandbox.startup().parts()) seconds[part] = value;
  const nlohmann::ordered_json record{
      {"format", 1},
      {"storage", sandbox::storage_name(sandbox.place().storage)},
      {"filesystem", sandbox.place().file_system.type},
      {"durable", sandbox.options().run.durable},
      {"cache", builder::cache_use_name(sandbox.cache_use())},
      {"postgresql", sandbox.server_version()},
      {"isolation", pool::isolation_name(sandbox.isolation().method)},
      {"isolation_reason", sandbox.isolation().reason},
      {"exit_code", outcome.exit_code},
      {"seconds", seconds}};
  return record.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

}  // namespace mayfly::cli
