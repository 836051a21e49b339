#include <sys/resource.h>

#include <algorithm>

#include "base/layout.hpp"
#include "base/parallel.hpp"
#include "base/strings.hpp"
#include "cli/commands/all.hpp"
#include "cli/config/config.hpp"
#include "cli/output/console.hpp"
#include "postgres/connection.hpp"
#include "sandbox/sandbox.hpp"
#include "service/registry.hpp"

namespace mayfly::cli {
namespace {

struct Section {
  std::string title;
  TextRows rows;
  std::vector<std::string> lacks;  ///< Each with its remedy.

  /// Runs a check, whose Error is a lack.
  template <typename Check>
  bool passes(const Check& check) {
    try {
      check();
      return true;
    } catch (const Error& error) {
      lacks.emplace_back(error.what());
      return false;
    }
  }

  void print() const {
    std::string text = title + "\n" + align_columns(rows, "  ");
    for (const auto& lack : lacks) text += "  ! " + replace_all(lack, "\n", "\n    ") + "\n";
    print_result(text);
  }
};

Section installations(const sandbox::SandboxOptions& options) {
  Section section{"PostgreSQL"};
  postgres::Installation chosen;
  if (section.passes([&] { chosen = postgres::find_installation(options.spec.postgres); })) {
    section.rows.push_back({std::to_string(chosen.major), chosen.bin, "chosen"});
    for (const char* name : {"psql", "pg_restore", "pgbench"}) {
      section.passes([&] { static_cast<void>(chosen.program(name)); });
    }
  }
  for (const auto& other : postgres::list_installations()) {
    if (other.bin == chosen.bin) continue;
    section.rows.push_back({std::to_string(other.major), other.bin,
                            other.major < postgres::oldest_tested_major   ? "too old"
                            : other.major > postgres::newest_tested_major ? "untested"
                                                                          : ""});
  }
  section.passes(postgres::load_libpq);
  return section;
}

std::string verdict_on(const fs::path& folder, const std::map<sandbox::Storage, fs::path>& chosen) {
  std::error_code absent;
  for (const auto& [storage, place] : chosen) {
    if (fs::equivalent(place, folder, absent))
      return "chosen for " + sandbox::storage_name(storage);
  }
  return access(folder.c_str(), W_OK | X_OK) == 0 ? "" : "not writable";
}

Section storages(const sandbox::StorageOptions& given) {
  Section section{"Storage"};
  std::map<sandbox::Storage, fs::path> chosen;
  std::vector<fs::path> folders;
  for (const sandbox::Storage storage : {sandbox::Storage::tmpfs, sandbox::Storage::disk}) {
    const sandbox::StorageOptions options{storage, given.tmpfs_folder, given.disk_folder};
    section.passes([&] {
      chosen.emplace(storage, sandbox::choose_place(options, builder::empty_cluster_bytes).folder);
    });
    for (const auto& folder : sandbox::candidate_folders(options, storage)) {
      if (std::count(folders.begin(), folders.end(), folder) == 0) folders.push_back(folder);
    }
  }
  for (const auto& folder : folders) {
    if (access(folder.c_str(), F_OK) != 0) {
      section.rows.push_back({folder, "-", "-", "missing"});
      continue;
    }
    const FileSystem found = file_system_of(folder);
    section.rows.push_back(
        {folder, found.type, format_bytes(found.room) + " free", verdict_on(folder, chosen)});
  }
  return section;
}

Section cache(const snapshot::CacheOptions& options) {
  Section section{"Cache"};
  if (options.folder.empty()) {
    section.lacks.emplace_back("there is none, so every start runs initdb; set MAYFLY_CACHE_DIR");
    return section;
  }
  const auto entries = snapshot::Cache(options).entries();
  std::uint64_t bytes = 0;
  for (const auto& entry : entries) bytes += entry.bytes;
  section.rows.push_back({options.folder, fmt::format("snapshots: {}", entries.size()),
                          format_bytes(bytes) + " of at most " + format_bytes(options.limit)});
  fs::path existing = fs::absolute(options.folder);
  while (access(existing.c_str(), F_OK) != 0) existing = existing.parent_path();
  if (access((existing / ".").c_str(), W_OK | X_OK) != 0) {
    section.lacks.push_back(fmt::format(
        "cannot write in {}, so no snapshot is kept; name another folder in MAYFLY_CACHE_DIR",
        existing.string()));
  } else if (file_system_of(existing).room < 2 * builder::empty_cluster_bytes) {
    section.lacks.push_back(fmt::format(
        "{} is nearly full; run `mayfly cache clear`, or name another folder in MAYFLY_CACHE_DIR",
        existing.string()));
  }
  return section;
}

Section limits() {
  Section section{"Limits"};
  constexpr std::uint64_t ample_memory = 256 << 20;
  section.rows = {{"processors", std::to_string(processor_count())},
                  {"free memory", format_bytes(free_memory())}};
  if (free_memory() < ample_memory) {
    section.lacks.emplace_back(
        "memory is short; raise the container's limit or use --storage disk");
  }
  struct Limit {
    decltype(RLIMIT_NOFILE) resource;
    const char* name;
    rlim_t wanted;
    const char* remedy;
  };
  // A connection is a process, and the server allows 320. A table's files reach 1 GB.
  for (const auto& [resource, name, wanted, remedy] :
       {Limit{RLIMIT_NOFILE, "open files", 1024, "ulimit -n 1024"},
        {RLIMIT_NPROC, "processes", 512, "ulimit -u 512"},
        {RLIMIT_FSIZE, "bytes in a file", 1 << 30, "ulimit -f unlimited"}}) {
    rlimit limit{};
    getrlimit(resource, &limit);
    section.rows.push_back(
        {name, limit.rlim_cur == RLIM_INFINITY ? "unlimited" : std::to_string(limit.rlim_cur)});
    if (limit.rlim_cur >= wanted) continue;
    section.lacks.push_back(fmt::format("a busy server may need more {}; run `{}`", name, remedy));
  }
  return section;
}

Section started_servers() {
  Section section{"Started servers"};
  section.passes([&] {
    section.rows.push_back(
        {service::state_folder(),
         fmt::format("running: {}", service::list_services(print_message).size())});
  });
  return section;
}

/// It leaves the cache alone, and takes no port that a started server may hold.
Section trial(sandbox::SandboxOptions options) {
  Section section{"Trial without fixtures"};
  options.spec.fixtures.clear();
  options.run.cache.folder.clear();
  options.run.network.port = 0;
  options.run.notify = sandbox::SandboxOptions().run.notify;
  section.passes([&] {
    const sandbox::Sandbox sandbox(options);
    postgres::Connection(sandbox.endpoint()).query("SELECT");
    const pool::Isolation& isolation = sandbox.isolation();
    section.rows = {{"server", fmt::format("PostgreSQL {} answers, on {}", sandbox.server_version(),
                                           sandbox::storage_name(sandbox.place().storage))},
                    {"database per test", pool::isolation_name(isolation.method)}};
    if (!sandbox.place().why_not_tmpfs.empty()) {
      section.lacks.push_back(
          sandbox.place().why_not_tmpfs +
          "; enlarge a tmpfs (Docker: --shm-size) or name one with --tmpfs-dir");
    }
    if (isolation.reason.empty()) return;
    section.lacks.push_back(isolation.reason +
                            "; cloning is as right but slower, so remove the cause if you can");
  });
  return section;
}

int doctor(const sandbox::SandboxOptions& options) {
  for (const auto& section : {installations(options), storages(options.run.storage),
                              cache(options.run.cache), limits(), started_servers()}) {
    section.print();
  }
  const Section tried = trial(options);
  tried.print();
  return tried.rows.empty() ? own_failure_status : 0;
}

}  // namespace

Command doctor_subcommand() {
  const ConfigFlags flags;
  return {.name = "doctor",
          .summary = "Show what this machine has and lacks, with the remedies",
          .options = flags.options({"storage", "tmpfs-dir", "disk-dir", "pg", "setting", "locale",
                                    "cache-dir", "cache-limit"}),
          .run = [flags](const auto&) { return doctor(flags.resolve().sandbox); }};
}

}  // namespace mayfly::cli
