#include "postgres/cluster.hpp"

#include <sys/shm.h>
#include <sys/stat.h>

#include "base/strings.hpp"

namespace mayfly::postgres {

Cluster Cluster::prepare(Installation installation, fs::path folder) {
  Cluster cluster{std::move(installation), std::move(folder), unprivileged_account()};
  for (const auto& directory : {cluster.data(), cluster.sockets()}) {
    make_private_directories(directory);
    give_to(cluster.account, directory);
  }
  if (!cluster.account) return cluster;

  // The folder stays root's, and lets the server pass through by its group.
  if (chown(cluster.folder.c_str(), 0, cluster.account->gid) != 0 ||
      chmod(cluster.folder.c_str(), 0710) != 0) {
    throw_errno("cannot open {} to the server", cluster.folder.string());
  }
  for (const auto& needed :
       {cluster.installation.bin, cluster.installation.share, cluster.folder}) {
    const auto closed = closed_folder(*cluster.account, needed);
    if (!closed) continue;
    if (!can_pass_closed_folders()) {
      throw Error(
          "PostgreSQL does not run as root, and no other user can reach {}; run `chmod o+x {}`, or "
          "use a folder outside it",
          needed.string(), shell_quote(closed->string()));
    }
    cluster.account->passes_closed_folders = true;
  }
  return cluster;
}

Launch Cluster::launch(const std::string& program,
                       const std::vector<std::string>& arguments) const {
  // PGUSER is for dblink and postgres_fdw, whose default is a name that the account may not have.
  Launch launch{.arguments = {installation.program(program)},
                .environment = {{"LC_ALL", "C"}, {"TZ", "UTC"}, {"PGUSER", superuser_name}},
                .directory = folder,
                .account = account};
  launch.arguments.insert(launch.arguments.end(), arguments.begin(), arguments.end());
  for (const char* name : {"PATH", "LD_LIBRARY_PATH", "LOCALE_ARCHIVE", "PROJ_DATA", "GDAL_DATA"}) {
    if (const auto value = inherited_variable(name)) launch.environment[name] = *value;
  }
  if (access(locales().c_str(), F_OK) == 0) launch.environment["LOCPATH"] = locales();
  return launch;
}

void remove_orphaned_memory(const fs::path& data) noexcept {
  // Line 1 has the server's process id, negated under initdb; line 7 the segment's key and id.
  const auto lines = split(try_read_file(data / "postmaster.pid").value_or(""), '\n');
  if (lines.size() < 7) return;
  const auto pid = parse_number<pid_t>(lines[0]);
  const auto id = parse_number<int>(split(trim(lines[6]), ' ').back());
  shmid_ds segment{};
  if (pid && id && shmctl(*id, IPC_STAT, &segment) == 0 && segment.shm_cpid == std::abs(*pid)) {
    shmctl(*id, IPC_RMID, nullptr);
  }
}

}  // namespace mayfly::postgres
