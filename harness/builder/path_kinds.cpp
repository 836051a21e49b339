#include "builder/path_kinds.hpp"

#include <algorithm>

#include "base/strings.hpp"

namespace mayfly::builder {
namespace {

bool starts_with_any(std::string_view path, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return path.starts_with(prefix); });
}

bool contains_any(std::string_view path, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](auto part) { return path.contains(part); });
}

}  // namespace

bool describes_machine(std::string_view path) {
  return (path.starts_with("/dev/") && !path.starts_with("/dev/shm/")) ||
         starts_with_any(
             path, {"/proc/", "/sys/", "/run/systemd/", "/var/lib/sss/", "/etc/ld.so.",
                    "/etc/hosts", "/etc/resolv.conf", "/etc/passwd", "/etc/group", "/etc/ssl/",
                    "/etc/pki/", "/usr/lib/ssl/", "/usr/share/zoneinfo", "/var/run/.heim_"}) ||
         contains_any(path, {"/.pgpass", "/.postgresql/", "/etc/gss", "/krb5", "/openssl.cnf"});
}

bool is_runtime_cache(std::string_view path) {
  return contains_any(path, {"/__pycache__", "/.npm/_", "/node-compile-cache", "/v8-compile-cache",
                             "/node_modules/.cache", "/tmp/cache/bootsnap", "/hsperfdata_"});
}

bool is_third_party(std::string_view path) {
  return contains_any(path, {"site-packages/", "node_modules/", "vendor/"});
}

bool is_system_program(std::string_view path) {
  return starts_with_any(path, {"/usr/bin/", "/bin/", "/usr/lib"});
}

}  // namespace mayfly::builder
