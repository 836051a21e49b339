// Every start computes these, so they read names and sizes where that is enough, and not contents.

#include <elf.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/strings.hpp"
#include "os/file_digest.hpp"
#include "postgres/installation.hpp"

namespace mayfly::postgres {
namespace {

/// Identifies the files of an installation by what is the same on every machine that has the same
/// packages. dpkg and rpm give a file the time in the archive. conda may give it the time of the
/// install, so there the package's name, version and build stand in for the time.
class FileIdentities {
 public:
  explicit FileIdentities(const fs::path& prefix) : packages_(list_names(prefix / "conda-meta")) {
    std::erase_if(packages_, [](const std::string& name) { return !name.ends_with(".json"); });
    if (packages_.empty()) return;
    // conda writes a package's record after its files, and the folder has the last record's time.
    if (const auto status = status_of(prefix / "conda-meta")) installed_at_ = time_of(*status);
  }

  /// The conda packages whose names start with `start`.
  [[nodiscard]] std::string packages(std::string_view start = "") const {
    std::string names;
    for (const auto& name : packages_) {
      if (name.starts_with(start)) names += name + "/";
    }
    return names;
  }

  /// A file that is newer than the conda packages was put there by hand, and its time counts.
  [[nodiscard]] std::string of(const fs::path& file) const {
    const auto status = status_of(file);
    if (!status) return "none";
    if (is_from_conda(*status)) return std::to_string(status->st_size);
    return fmt::format("{} {}.{}", status->st_size, status->st_mtim.tv_sec,
                       status->st_mtim.tv_nsec);
  }

  /// A program whose time is not in whole seconds came from no archive, and its content counts.
  [[nodiscard]] std::string of_program(const fs::path& file) const {
    const auto status = status_of(file);
    const bool is_packaged = !status || is_from_conda(*status) || status->st_mtim.tv_nsec == 0;
    return is_packaged ? of(file) : digest_of_file(file).hex();
  }

  [[nodiscard]] bool is_from_conda(const fs::path& file) const {
    const auto status = status_of(file);
    return status && is_from_conda(*status);
  }

 private:
  using Time = std::pair<std::int64_t, std::int64_t>;

  static std::optional<struct stat> status_of(const fs::path& file) {
    struct stat status{};
    if (stat(file.c_str(), &status) != 0) return std::nullopt;
    return status;
  }
  static Time time_of(const struct stat& status) {
    return {status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
  }
  [[nodiscard]] bool is_from_conda(const struct stat& status) const {
    return installed_at_ && time_of(status) <= *installed_at_;
  }

  std::vector<std::string> packages_;
  std::optional<Time> installed_at_;
};

/// A record that the file ends before is all zeros.
template <typename Record>
Record read_elf_record(const Fd& file, std::uint64_t offset) {
  Record record{};
  read_at(file.get(), {reinterpret_cast<char*>(&record), sizeof record}, offset);
  return record;
}

/// The shared libraries that a program names, as "libicuuc.so.72". None for a script.
std::vector<std::string> needed_libraries(const fs::path& program) {
  const Fd file(open(program.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return {};
  const auto header = read_elf_record<Elf64_Ehdr>(file, 0);
  if (!std::string_view(reinterpret_cast<const char*>(&header), EI_NIDENT).starts_with(ELFMAG)) {
    return {};
  }
  const auto section = [&](std::uint64_t index) {
    return read_elf_record<Elf64_Shdr>(file, header.e_shoff + (index * sizeof(Elf64_Shdr)));
  };
  std::vector<std::string> names;
  // The dynamic section is among the last.
  for (unsigned index = header.e_shnum; index-- > 0;) {
    const Elf64_Shdr dynamic = section(index);
    if (dynamic.sh_type != SHT_DYNAMIC) continue;
    const std::uint64_t strings = section(dynamic.sh_link).sh_offset;
    for (const auto& entry : read_elf_record<std::array<Elf64_Dyn, 64>>(file, dynamic.sh_offset)) {
      if (entry.d_tag == DT_NULL) break;
      if (entry.d_tag != DT_NEEDED) continue;
      const auto text = read_elf_record<std::array<char, 64>>(file, strings + entry.d_un.d_val);
      names.emplace_back(text.begin(), std::ranges::find(text, '\0'));
    }
    break;
  }
  return names;
}

/// ICU is a package of its own, which can be upgraded under an unchanged server. Its library is a
/// link to a file that has the whole version in its name.
std::string icu_identity(const fs::path& bin, const FileIdentities& identities) {
  utsname system{};
  uname(&system);
  const fs::path prefix = bin.parent_path();
  const std::array<fs::path, 5> folders{prefix / "lib", "/usr/local/lib",
                                        fmt::format("/usr/lib/{}-linux-gnu", &system.machine[0]),
                                        "/usr/lib64", "/usr/lib"};
  std::string identity;
  for (const auto& name : needed_libraries(bin / "postgres")) {
    if (!name.starts_with("libicu")) continue;
    for (const auto& folder : folders) {
      if (access((folder / name).c_str(), F_OK) != 0) continue;
      std::error_code no_link;
      identity += fmt::format("{} {} {}/", name, fs::read_symlink(folder / name, no_link).string(),
                              identities.of(folder / name));
      break;
    }
  }
  return identity;
}

}  // namespace

std::string Installation::fingerprint() const {
  const FileIdentities identities(bin.parent_path());
  Hasher hasher;
  hasher.add_field("packages", identities.packages("postgresql-") + identities.packages("icu-"))
      .add_field("postgres", identities.of_program(bin / "postgres"))
      .add_field("initdb", identities.of_program(bin / "initdb"))
      .add_field("ICU", icu_identity(bin, identities))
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
    if (access((modules / "plpgsql.so").c_str(), F_OK) == 0) break;
  }
  const FileIdentities identities(prefix);
  Hasher hasher;
  // All of them: an extension's results depend on its libraries, as PostGIS's do on GEOS.
  hasher.add_field("packages", identities.packages());
  if (identities.packages("tzdata-").empty()) {
    hasher.add_field("time zones", file_stamp("/usr/share/zoneinfo/tzdata.zi"));
  }
  const fs::path extensions = share / "extension";
  for (const auto& name : list_names(extensions)) {
    hasher.add_field(name, identities.of(extensions / name));
    if (name.ends_with(".control")) {
      hasher.add_field("module", identities.of((modules / name).replace_extension(".so")));
    }
  }
  return hasher.digest().hex();
}

bool Installation::is_packaged_code(const fs::path& file) const {
  const fs::path prefix = bin.parent_path();
  const fs::path folder = file.parent_path();
  const std::string name = file.filename();
  const bool is_code = folder == bin ? name == "psql" || name.starts_with("pg_")
                                     : folder == prefix / "lib" && name.contains(".so");
  return is_code && FileIdentities(prefix).is_from_conda(file);
}

}  // namespace mayfly::postgres
