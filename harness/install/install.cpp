// An installation is never changed in place, since a server may be running from it and the install
// may be interrupted. Each install makes a new generation, FOLDER/generations/MAJOR/RANDOM, and
// ends by pointing the link FOLDER/postgresql-MAJOR at it.

#include "install/install.hpp"

#include <fcntl.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "install/package_manager.hpp"
#include "os/file_lock.hpp"
#include "postgres/installation_extensions.hpp"

namespace mayfly::install {
namespace {

/// In each generation: the packages that were asked for, one to a line, and a link to their prefix.
/// The list is written first, and marks the folder as mayfly's.
constexpr const char* package_list = "mayfly-packages.txt";
constexpr const char* prefix_link = "prefix";

void check_request(const Request& request) {
  if (request.major < postgres::oldest_tested_major) {
    throw Error("mayfly needs PostgreSQL {} or newer, not {}", postgres::oldest_tested_major,
                request.major);
  }
  // Anything else could be read as an option, a file or a channel by the package manager.
  for (const auto& name : request.extensions) {
    if (name.empty() || name.starts_with('-') ||
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") != npos) {
      throw Error("'{}' is not an extension's name; write it in lower case, such as pgvector",
                  name);
    }
  }
}

/// A generation that is being made. The destructor deletes it unless it was published.
class Draft {
 public:
  Draft(const fs::path& generations, const std::set<std::string>& packages) {
    std::string name = generations / "XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw_errno("cannot create {}", name);
    folder_ = name;
    // Root's servers run under another id.
    fs::permissions(folder_, fs::perms(0755));
    write_file(folder_ / package_list, join({packages.begin(), packages.end()}, "\n") + "\n", 0666);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (!is_published_) remove_tree(folder_);
  }

  [[nodiscard]] const fs::path& folder() const { return folder_; }

  postgres::Installation adopt(const fs::path& prefix) {
    fs::create_directory_symlink(prefix.lexically_relative(folder_), folder_ / prefix_link);
    const auto installation = postgres::inspect_installation(prefix / "bin");
    if (!installation) throw Error("the packages in {} hold no PostgreSQL server", prefix.string());
    return *installation;
  }

  void publish(const fs::path& link) {
    const fs::path target = (folder_ / prefix_link).lexically_relative(link.parent_path());
    fs::create_directory_symlink(target, folder_ / "link");
    fs::rename(folder_ / "link", link);
    is_published_ = true;
  }

 private:
  fs::path folder_;
  bool is_published_ = false;
};

/// The kernel refuses to open a running program for writing.
bool is_running(const fs::path& program) {
  return !Fd(open(program.c_str(), O_WRONLY | O_CLOEXEC)) && errno == ETXTBSY;
}

/// Deletes what earlier calls replaced, or left when they were killed. The call that replaces a
/// generation spares it, for a server that is just about to start from it.
void remove_unused(const fs::path& generations, const fs::path& current) {
  for (const auto& name : list_names(generations)) {
    const fs::path folder = generations / name;
    if (name != current.filename() && fs::exists(folder / package_list) &&
        !is_running(folder / prefix_link / "bin/postgres")) {
      remove_tree(folder);
    }
  }
}

FileLock lock_version(const fs::path& folder, int major, const Notify& notify) {
  if (auto lock = FileLock::try_acquire(folder / "lock", major)) return std::move(*lock);
  notify(fmt::format("waiting for another install of PostgreSQL {}", major));
  return FileLock::acquire(folder / "lock", major);
}

}  // namespace

postgres::Installation install_postgres(const Request& request, const Notify& notify, int output) {
  check_request(request);
  const fs::path folder = postgres::install_folder();
  if (folder.empty()) throw Error("there is no home folder to install in; set MAYFLY_INSTALL_DIR");
  const fs::path generations = folder / "generations" / std::to_string(request.major);
  std::error_code error;
  fs::create_directories(generations, error);
  if (error) {
    throw Error("cannot create {}: {}; name another folder in MAYFLY_INSTALL_DIR",
                generations.string(), error.message());
  }
  const FileLock lock = lock_version(folder, request.major, notify);

  const fs::path link = postgres::installed_link(folder, request.major);
  const fs::path current = (folder / fs::read_symlink(link, error)).parent_path();
  remove_unused(generations, current);
  std::set<std::string> packages{fmt::format("postgresql={}", request.major)};
  if (const auto list = try_read_file(current / package_list)) {
    for (const auto& package : split(trim(*list), '\n')) packages.insert(package);
  }

  auto installation = postgres::inspect_installation(link / "bin");
  std::optional<Draft> draft;
  const auto create = [&] {
    const PackageManager manager;
    notify(fmt::format("installing {} from conda-forge with {}",
                       join({packages.begin(), packages.end()}, " "), manager.name()));
    draft.emplace(generations, packages);
    installation = draft->adopt(manager.create(draft->folder(), packages, output));
  };
  const auto missing = [&] {
    return postgres::missing_extensions(*installation, request.extensions);
  };

  // Only an installed PostgreSQL tells which of the other names come with it, as pg_trgm does.
  if (!installation) {
    for (const auto& name : request.extensions) {
      if (const auto package = postgres::known_package_of(name)) packages.insert(*package);
    }
    create();
  }
  if (!missing().empty()) {
    for (const auto& name : missing())
      packages.insert(postgres::known_package_of(name).value_or(name));
    create();
  }
  if (!missing().empty()) {
    throw Error(
        "conda-forge's packages hold no extension {} for PostgreSQL {}, so nothing was changed",
        join(missing(), " or "), request.major);
  }
  if (draft) draft->publish(link);
  return *installation;
}

}  // namespace mayfly::install
