#include "postgres/installation.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include "base/strings.hpp"
#include "os/process/process.hpp"
#include "postgres/installation_extensions.hpp"
#include "postgres/libpq.hpp"

namespace mayfly::postgres {
namespace {

constexpr const char* root_install_folder = "/opt/mayfly";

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

/// A user's own, then root's, as in an image that was built as root and runs as someone else.
std::vector<Installation> installed_by_mayfly() {
  std::vector<fs::path> folders{install_folder()};
  if (!inherited_variable("MAYFLY_INSTALL_DIR") && geteuid() != 0) {
    folders.emplace_back(root_install_folder);
  }
  std::vector<Installation> found;
  for (const auto& folder : folders) {
    for (const auto& name : list_names(folder)) {
      if (auto one = inspect_installation(folder / name / "bin")) found.push_back(*one);
    }
  }
  return found;
}

std::vector<Installation> installed_otherwise() {
  std::vector<Installation> found;
  for (const auto& folder : likely_folders()) {
    if (auto one = inspect_installation(folder)) found.push_back(*one);
  }
  return found;
}

/// Sorts each group by version, joins them in order, and drops repeats.
std::vector<Installation> in_order(std::vector<std::vector<Installation>> groups) {
  const auto rank = [](const Installation& installation) {
    const int major = installation.major;
    return std::pair(major >= oldest_tested_major && major <= newest_tested_major, major);
  };
  std::vector<Installation> all;
  for (auto& group : groups) {
    std::ranges::stable_sort(group, std::greater(), rank);
    for (const auto& one : group) {
      if (std::ranges::count(all, one.bin, &Installation::bin) == 0) all.push_back(one);
    }
  }
  // A server that is too old to run must not hide one of `mayfly install`.
  std::ranges::stable_partition(
      all, [](const Installation& one) { return one.major >= oldest_tested_major; });
  return all;
}

Installation installation_in(const fs::path& folder) {
  for (const fs::path& bin : {folder, folder / "bin"}) {
    if (const auto found = inspect_installation(bin)) return *found;
  }
  throw Error(
      "no PostgreSQL server in {}; --pg takes a major version, or the folder that holds postgres "
      "and initdb",
      folder.string());
}

std::string how_to_get(std::optional<int> major, const std::vector<std::string>& extensions) {
  return fmt::format(
      "run `{}`, or install one (Debian and Ubuntu: apt install postgresql; RHEL: dnf install "
      "postgresql-server postgresql-contrib), or pass --pg BINDIR",
      install_command(major.value_or(newest_tested_major), extensions));
}

/// The installations that `wanted` allows, the preferred first. There is at least one.
std::vector<Installation> candidates_for(const std::string& wanted,
                                         const std::vector<std::string>& extensions) {
  const auto major = parse_number<int>(wanted);
  if (!wanted.empty() && !major) return {installation_in(wanted)};
  std::vector<Installation> allowed;
  std::vector<std::string> others;
  for (const auto& one :
       major ? in_order({installed_by_mayfly(), installed_otherwise()}) : list_installations()) {
    if (!major || one.major == *major) {
      allowed.push_back(one);
    } else {
      others.push_back(fmt::format("{} in {}", one.major, one.bin.string()));
    }
  }
  if (!allowed.empty()) return allowed;
  if (major && *major < oldest_tested_major) {
    throw Error("no PostgreSQL {} found, and mayfly needs {} or newer", *major,
                oldest_tested_major);
  }
  const std::string remedy = how_to_get(major, extensions);
  if (!others.empty()) {
    throw Error("no PostgreSQL {} found, only {}; {}", wanted, join(others, ", "), remedy);
  }
  const bool client_only = find_program("psql", inherited_environment()).has_value();
  throw Error("no PostgreSQL server found{}; {}", client_only ? ", only its client programs" : "",
              remedy);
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

fs::path install_folder() {
  if (const auto folder = inherited_variable("MAYFLY_INSTALL_DIR")) return fs::absolute(*folder);
  if (geteuid() == 0) return root_install_folder;
  if (const auto base = inherited_variable("XDG_DATA_HOME")) return fs::absolute(*base) / "mayfly";
  if (const auto home = inherited_variable("HOME")) return fs::path(*home) / ".local/share/mayfly";
  return {};
}

fs::path installed_link(const fs::path& folder, int major) {
  return folder / fmt::format("postgresql-{}", major);
}

std::optional<Installation> inspect_installation(const fs::path& folder) {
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

std::vector<Installation> list_installations() {
  return in_order({installed_otherwise(), installed_by_mayfly()});
}

Installation find_installation(const std::string& wanted,
                               const std::vector<std::string>& extensions) {
  const auto candidates = candidates_for(wanted, extensions);
  const auto complete = std::ranges::find_if(candidates, [&](const Installation& one) {
    return missing_extensions(one, extensions).empty();
  });
  const Installation& chosen = complete != candidates.end() ? *complete : candidates.front();
  if (chosen.major < oldest_tested_major) {
    throw Error("{} holds PostgreSQL {}, and mayfly needs {} or newer; {}", chosen.bin.string(),
                chosen.major, oldest_tested_major, how_to_get(std::nullopt, extensions));
  }
  if (complete == candidates.end()) {
    const bool is_pinned_folder = !wanted.empty() && !parse_number<int>(wanted);
    throw Error("PostgreSQL {} in {} lacks {}; install that there, or run `{}`{}", chosen.major,
                chosen.bin.string(), join(missing_extensions(chosen, extensions), " and "),
                install_command(chosen.major, extensions),
                is_pinned_folder ? fmt::format(" and set `pg: {}`", chosen.major) : "");
  }
  prefer_libpq_of(chosen.bin.parent_path());
  return chosen;
}

}  // namespace mayfly::postgres
