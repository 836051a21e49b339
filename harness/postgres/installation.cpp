#include "postgres/installation.hpp"

#include <fcntl.h>
#include <gnu/libc-version.h>

#include <algorithm>
#include <array>

#include "base/digest.hpp"
#include "base/strings.hpp"
#include "os/file_digest.hpp"
#include "os/process/process.hpp"

namespace mayfly::postgres {
namespace {

constexpr std::string_view install_hint =
    "install one (Debian and Ubuntu: apt install postgresql; RHEL: dnf install postgresql-server "
    "postgresql-contrib; conda: postgresql) or pass --pg BINDIR";

bool is_present(const fs::path& path) {
  return access(path.c_str(), F_OK) == 0;
}

std::optional<fs::path> ask_pg_config(const std::string& program, const std::string& question) {
  try {
    const Captured answer =
        capture({.arguments = {program, question}, .environment = inherited_environment()});
    if (answer.status.ok()) return trim(answer.output);
    return std::nullopt;
  } catch (const LaunchError&) {
    return std::nullopt;
  }
}

/// The catalog's source starts with "# PostgreSQL 15": far quicker than running `postgres -V`.
int major_in(const fs::path& share) {
  const Fd catalog(open((share / "postgres.bki").c_str(), O_RDONLY | O_CLOEXEC));
  if (!catalog) return 0;
  std::array<char, 32> head{};
  read_at(catalog.get(), {head.data(), head.size() - 1}, 0);
  constexpr std::string_view label = "# PostgreSQL ";
  if (!std::string_view(head.data()).starts_with(label)) return 0;
  return static_cast<int>(std::strtol(&head.at(label.size()), nullptr, 10));
}

std::optional<Installation> inspect(const fs::path& folder) {
  if (!is_present(folder / "postgres")) return std::nullopt;
  std::error_code error;
  const fs::path bin = fs::canonical(folder / "postgres", error).parent_path();
  if (error || !is_present(bin / "initdb")) return std::nullopt;
  const fs::path prefix = bin.parent_path();
  const fs::path debian = prefix.parent_path().parent_path().parent_path() / "share/postgresql";
  for (const fs::path& share : {prefix / "share", prefix / "share/postgresql",
                                prefix / "share/pgsql", debian / prefix.filename()}) {
    if (const int major = major_in(share)) return Installation{bin, share, major};
  }
  const auto share = ask_pg_config(bin / "pg_config", "--sharedir");
  if (const int major = share ? major_in(*share) : 0) return Installation{bin, *share, major};
  return std::nullopt;
}

std::vector<fs::path> likely_folders() {
  std::vector<fs::path> folders = search_path(inherited_environment());
  for (const auto& name : list_names("/usr/lib/postgresql")) {
    folders.push_back(fs::path("/usr/lib/postgresql") / name / "bin");
  }
  for (const auto& name : list_names("/usr")) {
    if (name.starts_with("pgsql-")) folders.push_back(fs::path("/usr") / name / "bin");
  }
  folders.emplace_back("/usr/local/pgsql/bin");
  if (const auto conda = inherited_variable("CONDA_PREFIX")) folders.emplace_back(*conda + "/bin");
  // The system's own pg_config leads to a folder that is listed already, and takes time to run.
  const auto pg_config = find_program("pg_config", inherited_environment());
  if (pg_config && !is_present(pg_config->parent_path() / "postgres") &&
      *pg_config != "/usr/bin/pg_config" && *pg_config != "/bin/pg_config") {
    if (const auto bin = ask_pg_config(*pg_config, "--bindir")) folders.push_back(*bin);
  }
  return folders;
}

/// The same on every machine that has this build. A time in whole seconds came out of a package
/// archive; any other is when this machine wrote the file, as conda does, and the content counts.
std::string identity_of(const fs::path& program) {
  const std::string stamp = file_stamp(program);
  return stamp.ends_with(".0") ? stamp : digest_of_file(program).hex();
}

Installation supported(Installation installation) {
  if (installation.major < oldest_tested_major) {
    throw Error("{} holds PostgreSQL {}, and mayfly needs {} or newer; {}",
                installation.bin.string(), installation.major, oldest_tested_major, install_hint);
  }
  return installation;
}

Installation installation_in(const fs::path& folder) {
  for (const fs::path& bin : {folder, folder / "bin"}) {
    if (const auto found = inspect(bin)) return supported(*found);
  }
  throw Error(
      "no PostgreSQL server in {}; --pg takes a major version, or the folder that holds postgres "
      "and initdb",
      folder.string());
}

}  // namespace

std::string Installation::program(const std::string& name) const {
  const fs::path path = bin / name;
  if (is_present(path)) return path;
  throw Error(
      "{} is missing; install PostgreSQL {}'s client and contrib programs (Debian and Ubuntu: "
      "postgresql-{}; RHEL: postgresql and postgresql-contrib)",
      path.string(), major, major);
}

std::string Installation::fingerprint() const {
  Hasher hasher;
  hasher.add_field("folder", bin.string())
      .add_field("postgres", identity_of(bin / "postgres"))
      .add_field("initdb", identity_of(bin / "initdb"))
      .add_field("libc", gnu_get_libc_version())
      .add_field("locales", join(list_names("/usr/lib/locale"), "/"));
  // Its size only: every machine generates the archive at a time of its own.
  std::error_code absent;
  hasher.add_field("locale archive",
                   std::to_string(fs::file_size("/usr/lib/locale/locale-archive", absent)));
  return hasher.digest().hex();
}

std::string Installation::extension_fingerprint() const {
  const fs::path prefix = bin.parent_path();
  fs::path modules;
  for (const char* folder : {"lib/postgresql", "lib64/pgsql", "lib"}) {
    modules = prefix / folder;
    if (is_present(modules / "plpgsql.so")) break;
  }
  Hasher hasher;
  hasher.add_field("time zones", file_stamp("/usr/share/zoneinfo/tzdata.zi"));
  const std::string extensions = share / "extension/";
  for (const auto& name : list_names(extensions)) {
    hasher.add_field(name, file_stamp(extensions + name));
    if (name.ends_with(".control")) {
      hasher.add_field("module", file_stamp((modules / name).replace_extension(".so")));
    }
  }
  return hasher.digest().hex();
}

std::string Installation::path_for(const Environment& environment) const {
  // Debian's psql is a Perl script that picks a version by the machine's own clusters. There the
  // real programs go just before it. Elsewhere `bin` may hold anything, so it goes last.
  const auto psql = find_program("psql", environment);
  std::error_code error;
  const bool wrapped = psql && fs::read_symlink(*psql, error).filename() == "pg_wrapper" &&
                       bin.string().starts_with("/usr/lib/postgresql/");
  auto folders = search_path(environment);
  const auto place = std::find_if(folders.begin(), folders.end(), [&](const fs::path& folder) {
    return folder == bin || (wrapped && folder / "psql" == *psql);
  });
  if (place == folders.end() || *place != bin) folders.insert(place, bin);
  return join({folders.begin(), folders.end()}, ":");
}

std::vector<Installation> list_installations() {
  const auto rank = [](const Installation& installation) {
    const int major = installation.major;
    return std::pair(major >= oldest_tested_major && major <= newest_tested_major, major);
  };
  std::vector<Installation> found;
  for (const auto& folder : likely_folders()) {
    const auto installation = inspect(folder);
    const auto same = [&](const Installation& other) { return other.bin == installation->bin; };
    const auto worse = [&](const Installation& other) { return rank(other) < rank(*installation); };
    if (installation && std::none_of(found.begin(), found.end(), same)) {
      found.insert(std::find_if(found.begin(), found.end(), worse), *installation);
    }
  }
  return found;
}

Installation find_installation(const std::string& wanted) {
  const auto major = parse_number<int>(wanted);
  if (!wanted.empty() && !major) return installation_in(wanted);
  std::vector<std::string> others;
  for (const auto& installation : list_installations()) {
    if (!major || installation.major == *major) return supported(installation);
    others.push_back(fmt::format("{} in {}", installation.major, installation.bin.string()));
  }
  if (!others.empty()) {
    throw Error("no PostgreSQL {} found, only {}; {}", wanted, join(others, ", "), install_hint);
  }
  const bool client_only = find_program("psql", inherited_environment()).has_value();
  throw Error("no PostgreSQL server found{}; {}", client_only ? ", only its client programs" : "",
              install_hint);
}

}  // namespace mayfly::postgres
