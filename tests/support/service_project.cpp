#include "support/service_project.hpp"

namespace mayfly::testing {

ServiceProject::ServiceProject() {
  for (const char* name :
       {"MAYFLY_SERVER", "MAYFLY_TEMPLATES", "GITHUB_ACTIONS", "NOTIFY_SOCKET"}) {
    environment.erase(name);
  }
  environment["MAYFLY_STATE_DIR"] = state();
  write("mayfly.yaml", "storage: tmpfs\ntmpfs_dir: " + storage().string() + "\n");
}

ServiceProject::~ServiceProject() {
  environment["MAYFLY_STATE_DIR"] = state();
  CHECK(mayfly({"stop", "--all"}).status == 0);
}

std::string ServiceProject::start(std::vector<std::string> options) const {
  options.insert(options.begin(), {"start", "--format", "json"});
  const Outcome outcome = mayfly(std::move(options));
  REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);
  return outcome.output;
}

std::string ServiceProject::exec(const std::string& sql, std::vector<std::string> options) const {
  options.insert(options.begin(), "exec");
  options.insert(options.end(), {"--", "psql", "-XAtq", "-c", sql});
  const Outcome outcome = mayfly(std::move(options));
  REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);
  return std::string(trim(outcome.output));
}

std::string ServiceProject::status(const std::string& field) const {
  return json_value(mayfly({"status", "--name", "default", "--format", "json"}).output,
                    "/0/" + field);
}

bool ServiceProject::is_clean() const {
  return list_names(state()).empty() && list_names(storage()).empty();
}

}  // namespace mayfly::testing
