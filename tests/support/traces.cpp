#include "support/traces.hpp"

#include <sys/stat.h>

#include <sstream>

namespace mayfly::testing {
namespace {

/// System V segments that no process has attached, and PostgreSQL's POSIX ones.
std::set<std::string> loose_memory() {
  std::set<std::string> found;
  for (const auto& line : split(read_file("/proc/sysvipc/shm"), '\n')) {
    std::istringstream columns(line);
    std::vector<std::string> words{std::istream_iterator<std::string>(columns), {}};
    if (words.size() > 6 && words[6] == "0") found.insert("segment " + words[1]);
  }
  const uid_t server_user = unprivileged_account().value_or(Account{.uid = geteuid()}).uid;
  for (const auto& name : list_names("/dev/shm")) {
    struct stat status{};
    stat(("/dev/shm/" + name).c_str(), &status);
    if (name.starts_with("PostgreSQL.") && status.st_uid == server_user) found.insert(name);
  }
  return found;
}

}  // namespace

WatchedProject::WatchedProject() : memory_before_(loose_memory()) {}

std::vector<std::string> WatchedProject::command(const std::string& name,
                                                 const std::vector<std::string>& arguments) const {
  std::vector<std::string> words{mayfly_program(), name,         "--tmpfs-dir",
                                 tmpfs.path(),     "--disk-dir", disk.path()};
  words.insert(words.end(), arguments.begin(), arguments.end());
  return words;
}

std::map<pid_t, std::string> WatchedProject::processes() const {
  std::map<pid_t, std::string> found;
  for (const auto& name : list_names("/proc")) {
    const auto pid = parse_number<pid_t>(name);
    if (!pid) continue;
    std::error_code gone;
    const std::string folder = fs::read_symlink("/proc/" + name + "/cwd", gone);
    for (const auto* own : {&path(), &tmpfs.path(), &disk.path()}) {
      if (!folder.starts_with(own->string())) continue;
      found[*pid] =
          replace_all(try_read_file("/proc/" + name + "/cmdline").value_or(""), {"\0", 1}, " ");
    }
  }
  return found;
}

fs::path WatchedProject::run_directory() const {
  const auto names = list_names(tmpfs.path());
  return names.size() == 1 ? tmpfs.path() / names.front() : fs::path();
}

bool WatchedProject::has_process(std::string_view title) const {
  const auto all = processes();
  return std::any_of(all.begin(), all.end(),
                     [&](const auto& process) { return process.second.starts_with(title); });
}

std::string WatchedProject::traces() const {
  std::vector<std::string> found;
  for (const auto& [pid, title] : processes()) found.push_back(title);
  for (const auto* folder : {&tmpfs, &disk}) {
    for (const auto& name : list_names(folder->path())) found.push_back(folder->path() / name);
  }
  for (const auto& name : list_names(environment.at("MAYFLY_CACHE_DIR"))) {
    const bool is_own_cache = environment.at("MAYFLY_CACHE_DIR") != shared_cache();
    if (is_own_cache && name.ends_with(".partial")) found.push_back(name);
  }
  for (const auto& memory : loose_memory()) {
    if (!memory_before_.contains(memory)) found.push_back(memory);
  }
  return join(found, "\n");
}

void WatchedProject::check_nothing_is_left() const {
  std::string left;
  eventually([&] { return (left = traces()).empty(); });
  REQUIRE(left == "");
}

}  // namespace mayfly::testing
