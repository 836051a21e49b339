#include "postgres/installation_extensions.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/strings.hpp"

namespace mayfly::postgres {
namespace {

struct PackagedExtension {
  std::string_view extension;
  std::string_view package;
};

/// The first extension of each package stands for it.
constexpr auto packaged_extensions =
    std::to_array<PackagedExtension>({{"vector", "pgvector"},
                                      {"postgis", "postgis"},
                                      {"postgis_raster", "postgis"},
                                      {"postgis_topology", "postgis"},
                                      {"plpython3u", "postgresql-plpython"}});

bool has_control_file(const Installation& installation, std::string_view extension) {
  const fs::path file = installation.share / "extension" / fmt::format("{}.control", extension);
  return access(file.c_str(), F_OK) == 0;
}

/// conda keeps the list of a package's files in conda-meta/NAME-VERSION-BUILD.json.
bool has_conda_extension_package(const Installation& installation, const std::string& package) {
  const fs::path records = installation.bin.parent_path() / "conda-meta";
  return std::ranges::any_of(list_names(records), [&](const std::string& record) {
    return record.substr(0, record.rfind('-', record.rfind('-') - 1)) == package &&
           read_file(records / record).contains(".control\"");
  });
}

bool has_extension(const Installation& installation, const std::string& name) {
  const auto* known = std::ranges::find(packaged_extensions, name, &PackagedExtension::package);
  if (known != packaged_extensions.end()) return has_control_file(installation, known->extension);
  return has_control_file(installation, name) || has_conda_extension_package(installation, name);
}

/// The text between `before` and the first `after` that follows a `before`.
std::optional<std::string_view> text_between(std::string_view text, std::string_view before,
                                             std::string_view after) {
  const size_t end = text.find(after);
  const size_t start = end == npos ? npos : text.substr(0, end).rfind(before);
  if (start == npos) return std::nullopt;
  return text.substr(start + before.size(), end - start - before.size());
}

}  // namespace

std::optional<std::string> known_package_of(std::string_view extension) {
  for (const auto& known : packaged_extensions) {
    if (extension == known.extension || extension == known.package) {
      return std::string(known.package);
    }
  }
  return std::nullopt;
}

std::vector<std::string> missing_extensions(const Installation& installation,
                                            const std::vector<std::string>& extensions) {
  std::vector<std::string> missing = extensions;
  std::erase_if(missing, [&](const auto& name) { return has_extension(installation, name); });
  return missing;
}

std::string install_command(int major, const std::vector<std::string>& extensions) {
  std::vector<std::string> words{"mayfly", "install", std::to_string(major)};
  for (const auto& name : extensions) words.push_back(known_package_of(name).value_or(name));
  return shell_join(words);
}

std::optional<std::string> missing_extension_remedy(const Installation& installation,
                                                    std::string_view output) {
  // PostgreSQL 15 and newer have the first wording; older ones name the control file.
  auto name = text_between(output, "extension \"", "\" is not available");
  if (!name) name = text_between(output, "/extension/", ".control\": No such file");
  if (!name || has_control_file(installation, *name)) return std::nullopt;
  const std::string extension(*name);
  return fmt::format("To get it, run `{}` and add `extensions: [{}]` to mayfly.yaml.",
                     install_command(installation.major, {extension}),
                     known_package_of(extension).value_or(extension));
}

}  // namespace mayfly::postgres
