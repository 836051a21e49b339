#include "cli/output/run_record.hpp"

#include "formats/json.hpp"

namespace mayfly::cli {

std::string run_record(const sandbox::Sandbox& sandbox, const RunOutcome& outcome) {
  const double startup = sandbox.startup().total();
  formats::Json::Object seconds{{"startup", startup},
                                {"run", outcome.run},
                                {"teardown", outcome.teardown},
                                {"total", startup + outcome.run + outcome.teardown}};
  for (const char* phase : phase_names) {
    double spent = 0;
    for (const auto& [part, value] : sandbox.startup().parts()) spent += part == phase ? value : 0;
    seconds.emplace_back(phase, spent);
  }
  const formats::Json::Object record{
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
  return formats::Json(record).indented();
}

}  // namespace mayfly::cli
