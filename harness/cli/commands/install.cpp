#include "install/install.hpp"

#include <unistd.h>

#include "base/characters.hpp"
#include "base/error.hpp"
#include "base/strings.hpp"
#include "cli/commands/all.hpp"
#include "cli/config/config.hpp"
#include "cli/output/console.hpp"

namespace mayfly::cli {
namespace {

/// With no version given or configured, that which runs today, so that results do not change.
int version_to_install(const std::string& wanted) {
  if (const auto major = parse_number<int>(wanted)) return *major;
  if (!wanted.empty()) {
    throw Error("'{}' is not a major version; name one, as in `mayfly install {}`", wanted,
                postgres::newest_tested_major);
  }
  const auto found = postgres::list_installations();
  const bool has_one = !found.empty() && found.front().major >= postgres::oldest_tested_major;
  return has_one ? found.front().major : postgres::newest_tested_major;
}

install::Request install_request(const std::vector<std::string>& words, const ConfigFlags& flags) {
  if (!words.empty() && is_digit(words.front()[0])) {
    return {version_to_install(words.front()), {words.begin() + 1, words.end()}};
  }
  const Config config = flags.read();
  return {version_to_install(config.wanted_postgres), words.empty() ? config.extensions : words};
}

}  // namespace

Command install_subcommand() {
  const ConfigFlags flags;
  const auto run = [flags](const std::vector<std::string>& words) {
    const auto installation =
        install::install_postgres(install_request(words, flags), print_message, STDERR_FILENO);
    print_message(fmt::format("PostgreSQL {0} is installed; `pg: {0}` in mayfly.yaml chooses it",
                              installation.major));
    const fs::path link = postgres::installed_link(postgres::install_folder(), installation.major);
    print_result((link / "bin").string() + "\n");
    return 0;
  };
  return {.name = "install",
          .operands = "[VERSION [EXTENSION...]]",
          .summary = "Get a PostgreSQL and its extensions from conda-forge, without root",
          .options = flags.options({}),
          .run = run};
}

}  // namespace mayfly::cli
