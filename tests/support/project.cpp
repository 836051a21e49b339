#include "support/project.hpp"

#include <sys/stat.h>

#include <nlohmann/json.hpp>

#include "base/random.hpp"
#include "os/signals.hpp"
#include "postgres/installation.hpp"

namespace mayfly::testing {

TempFolder::TempFolder(const fs::path& parent) : path_(parent / ("test-" + random_token(10))) {
  fs::create_directory(path_);
  chmod(path_.c_str(), 0755);
}

fs::path TempFolder::write(const fs::path& name, std::string_view content) const {
  fs::create_directories((path_ / name).parent_path());
  write_file(path_ / name, content, 0644);
  return path_ / name;
}

Project::Project() : environment(inherited_environment()) {
  std::erase_if(environment, [](const auto& variable) {
    return variable.first.starts_with("PG") || variable.first == "MAYFLY_API" ||
           variable.first == "MAYFLY_SERVER" || variable.first == "MAYFLY_TEMPLATES";
  });
  environment["PATH"] = build_folder().string() + ":" + environment["PATH"];
  if (const auto chosen = inherited_variable("MAYFLY_PG")) {
    // An older pg_dump refuses a newer server.
    environment["PATH"] =
        postgres::find_installation(*chosen).bin.string() + ":" + environment["PATH"];
  }
  environment["MAYFLY_CACHE_DIR"] = shared_cache();
}

fs::path Project::use_own_cache() {
  return environment["MAYFLY_CACHE_DIR"] = path() / "cache";
}

Launch Project::launch(std::vector<std::string> arguments) const {
  return {.arguments = std::move(arguments), .environment = environment, .directory = path()};
}

Outcome Project::run(std::vector<std::string> arguments) const {
  Captured captured = capture(launch(std::move(arguments)));
  return {captured.status.code, std::move(captured.output), std::move(captured.errors)};
}

Outcome Project::mayfly(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), mayfly_program());
  return run(std::move(arguments));
}

Outcome Project::shell(const std::string& script) const {
  return run({"bash", "-c", script});
}

std::string Project::query(const std::string& sql, std::vector<std::string> options) const {
  options.insert(options.begin(), "run");
  options.insert(options.end(), {"--", "psql", "-XAtq", "-c", sql});
  const Outcome outcome = mayfly(std::move(options));
  REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);
  return std::string(trim(outcome.output));
}

std::string Project::refusal(std::vector<std::string> options) const {
  options.insert(options.begin(), "run");
  options.insert(options.end(), {"--", "echo", "the command ran"});
  const Outcome outcome = mayfly(std::move(options));
  CHECK_MESSAGE(outcome.status == own_failure_status, outcome.errors);
  CHECK(outcome.output.empty());
  return outcome.errors;
}

std::string Project::json(const fs::path& file, const std::string& pointer) const {
  return json_value(read_file(path() / file), pointer);
}

std::string json_value(const std::string& text, const std::string& pointer) {
  const auto value = nlohmann::json::parse(text).at(nlohmann::json::json_pointer(pointer));
  return value.is_string() ? value.get<std::string>() : value.dump();
}

bool eventually(const std::function<bool()>& condition) {
  for (const Stopwatch waited; waited.seconds() < 60; wait_for({}, Seconds(0.002))) {
    if (condition()) return true;
  }
  return false;
}

}  // namespace mayfly::testing
