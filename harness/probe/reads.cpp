#include "probe/reads.hpp"

#include "probe/embed.hpp"

namespace mayfly::probe {

MAYFLY_EMBED(reads)
MAYFLY_EMBED(clock)

FileState state_of(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? FileState::of(status) : FileState();
}

Recorder::Recorder(const fs::path& own_folder)
    : own_folder_(fs::canonical(own_folder)),
      log_(memory_file()),
      library_(memory_file(reads_library())) {
  if (ftruncate(log_.get(), log_capacity) != 0) throw_errno("cannot make a log in memory");
}

std::vector<Preload> Recorder::for_server() const {
  // The server may run as another user, to whom this process's descriptors are closed.
  return {{reads_library(),
           {{log_variable, fmt::format("/proc/self/fd/{}", log_.get())},
            {unlogged_variable, own_folder_}},
           {log_.get()}},
          {clock_library()}};
}

void Recorder::watch(Environment& environment) const {
  // An inherited descriptor would be lost in a child that closes all but its streams.
  const auto path_of = [](const Fd& file) {
    return fmt::format("/proc/{}/fd/{}", getpid(), file.get());
  };
  const auto extend = [&](const char* name, const std::string& item) {
    std::string& list = environment[name];
    list += (list.empty() ? "" : ":") + item;
  };
  environment[log_variable] = path_of(log_);
  extend("LD_PRELOAD", path_of(library_));
  // A program built with AddressSanitizer would refuse to start after another library.
  extend("ASAN_OPTIONS", "verify_asan_link_order=0");
}

std::uint64_t Recorder::position() const {
  LogHead head;
  read_at(log_.get(), {reinterpret_cast<char*>(&head), sizeof head}, 0);
  return head.used;
}

std::optional<std::vector<Event>> Recorder::events(std::uint64_t from, std::uint64_t to) const {
  if (sizeof(LogHead) + to > log_capacity) return std::nullopt;
  std::string bytes(to - from, '\0');
  read_at(log_.get(), bytes, sizeof(LogHead) + from);
  std::vector<Event> found;
  for (std::string_view rest = bytes; !rest.empty();) {
    LogRecord record;
    rest.copy(reinterpret_cast<char*>(&record), sizeof record);
    if (record.action == Action::unfinished || record.size() > rest.size()) return std::nullopt;
    found.push_back({record.action, record.number, record.state,
                     std::string(rest.substr(sizeof record, record.text_size))});
    rest.remove_prefix(record.size());
  }
  return found;
}

}  // namespace mayfly::probe
