#include "postgres/locale.hpp"

#include <clocale>

#include "base/characters.hpp"
#include "base/strings.hpp"
#include "os/process/process.hpp"

namespace mayfly::postgres {

namespace {

bool host_has_locale(const std::string& name) {
  const locale_t found = newlocale(LC_ALL_MASK, name.c_str(), nullptr);
  if (found != nullptr) freelocale(found);
  return found != nullptr;
}

/// As the C library spells a character set in a folder's name: UTF-8 is utf8.
std::string normalised(std::string_view charset) {
  std::string plain = to_lower(charset);
  std::erase_if(plain, [](char c) { return !is_letter(c) && !is_digit(c); });
  return plain;
}

}  // namespace

std::optional<std::string> compile_missing_locale(const std::string& name, const fs::path& folder) {
  if (host_has_locale(name)) return std::nullopt;
  // A name is LANGUAGE.CHARSET@MODIFIER, and its definition is the file LANGUAGE@MODIFIER.
  const std::string modifier = name.contains("@") ? name.substr(name.find('@')) : "";
  const auto parts = split(name.substr(0, name.find('@')), '.');
  if (parts.size() != 2 || name.contains("/")) {
    throw Error(
        "--locale: there is no locale {}; give one such as en_US.UTF-8 (`locale -a` lists those of "
        "this machine)",
        shell_quote(name));
  }
  std::string listed = parts[0] + "." + normalised(parts[1]) + modifier;
  const std::string charset = normalised(parts[1]) == "utf8" ? "UTF-8" : parts[1];
  make_private_directories(folder);
  std::string failure;
  try {
    const Captured result =
        capture({.arguments = {"localedef", "--inputfile=" + parts[0] + modifier,
                               "--charmap=" + charset, folder / listed},
                 .environment = {{"PATH", inherited_variable("PATH").value_or("") + ":/usr/bin"}},
                 .directory = folder});
    if (result.status.ok()) return listed;
    failure = last_lines(trim(result.errors), 3);
  } catch (const LaunchError& error) {
    failure = error.what();
  }
  throw Error(
      "--locale: this machine has not generated {}, and it cannot be compiled: {}\nCheck the name, "
      "and install the locale definitions (Debian: locales; RHEL: glibc-locale-source)",
      name, failure);
}

}  // namespace mayfly::postgres
