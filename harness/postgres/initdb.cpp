#include "postgres/initdb.hpp"

#include <fcntl.h>

#include "base/strings.hpp"
#include "postgres/locale.hpp"
#include "probe/initdb.hpp"

namespace mayfly::postgres {
namespace {

void run(const Launch& launch, std::string_view remedy) {
  const Captured result = capture(launch);
  if (result.status.ok()) return;
  throw Error("{} {}{}:\n{}", launch.arguments.front(), result.status.describe(), remedy,
              last_lines(result.errors, 12));
}

/// Free space and visibility maps are a quarter of a new database's files. They are hints, which
/// the server makes again when it wants them.
void remove_maps(const fs::path& databases) {
  for (const auto& database : list_names(databases)) {
    for (const auto& name : list_names(databases / database)) {
      if (name.ends_with("_fsm") || name.ends_with("_vm")) fs::remove(databases / database / name);
    }
  }
}

/// Every start would read initdb's 800 lines of comments.
void rewrite_settings(const fs::path& path) {
  auto lines = split(read_file(path), '\n');
  std::erase_if(lines, [](const auto& line) { return trim(line).empty() || trim(line)[0] == '#'; });
  const std::string text = fmt::format("{}\ninclude '{}'\n", join(lines, "\n"), settings_file);
  write_all(open_file(path, O_WRONLY | O_TRUNC | O_NOFOLLOW).get(), text);
}

}  // namespace

void initdb(const Cluster& cluster, const InitdbOptions& options) {
  // A relative path, as initdb passes it through a shell.
  std::vector<std::string> arguments{"--pgdata=data",   "--username=" + superuser_name,
                                     "--auth=reject",   "--no-sync",
                                     "--no-clean",      "--wal-segsize=1",
                                     "--encoding=UTF8", "--locale=" + options.locale};
  if (cluster.installation.major >= 18) arguments.emplace_back("--no-data-checksums");
  arguments.insert(arguments.end(), options.arguments.begin(), options.arguments.end());
  Launch launch = cluster.launch("initdb", arguments);
  // initdb wants an empty data directory, so a compiled locale moves in afterwards.
  const fs::path locales = cluster.folder / "locales";
  const auto compiled = compile_missing_locale(options.locale, locales);
  if (compiled) {
    launch.environment["LOCPATH"] = locales;
    give_to(cluster.account, locales);
    for (const auto& entry : fs::recursive_directory_iterator(locales))
      give_to(cluster.account, entry.path());
  }
  const Fd library =
      probe::preload(launch, probe::for_initdb(cluster.sockets(), compiled.value_or("")));
  // On SIGTERM initdb lets the backend that it runs finish, so no shared memory is left.
  launch.stop_signal = SIGTERM;
  const bool customised = !options.arguments.empty() || options.locale != InitdbOptions().locale;
  run(launch, customised ? "; check --locale and --initdb-arg" : "");

  if (compiled) fs::rename(locales, cluster.locales());

  // This leaves one log segment of nearly all zeros in place of several full ones.
  run(cluster.launch("pg_resetwal", {"data"}), "");
  remove_maps(cluster.data() / "base");
  rewrite_settings(cluster.data() / "postgresql.conf");
}

}  // namespace mayfly::postgres
