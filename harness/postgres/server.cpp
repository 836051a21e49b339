#include "postgres/server.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include "base/strings.hpp"
#include "os/children.hpp"
#include "os/listener.hpp"
#include "os/signals.hpp"
#include "postgres/initdb.hpp"

namespace mayfly::postgres {
namespace {

constexpr int socket_port = 5432;
constexpr size_t longest_socket_folder = 92;
constexpr std::uint64_t log_window = 1 << 16;

std::string access_rules(const ServerOptions& options) {
  std::string rules = "local all all trust\nlocal replication all trust\n";
  // On loopback no one can listen in, so the password goes as it is and spares SCRAM's round trips.
  for (const std::string databases : {"all", "replication"}) {
    for (const char* loopback : {"127.0.0.0/8", "::1/128"}) {
      rules += fmt::format("host {} all {} password\n", databases, loopback);
    }
    if (options.network.is_local()) continue;
    if (!options.remote_superuser) {
      rules += fmt::format("host {} {} all reject\n", databases, superuser_name);
    }
    // This method is SCRAM, except for a role whose password is stored as MD5, as PostgreSQL 13
    // does.
    rules += fmt::format("host {} all all md5\n", databases);
  }
  return rules;
}

void write_server_file(const Cluster& cluster, const std::string& name, std::string_view text) {
  const Fd file = open_file(cluster.data() / name, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
  give_to(cluster.account, file.get());
  write_all(file.get(), text);
}

/// By the words of PostgreSQL and the C library.
bool tells_of_no_room(std::string_view text) {
  // A write that half fits has no errno, only the hint. The SQLSTATE is for a translated log.
  constexpr std::array signs{"No space left on device", "Disk quota exceeded",
                             "Check free disk space", "] 53100 "};
  return std::any_of(signs.begin(), signs.end(), [&](auto sign) { return text.contains(sign); });
}

/// Makes the limits on connections leave room for mayfly's own. A value that is no number is left
/// for the server to refuse.
Settings with_own_sessions(Settings settings) {
  for (const char* name : {"max_connections", "superuser_reserved_connections"}) {
    const auto given = settings.find(name);
    if (given == settings.end()) continue;
    if (const auto count = parse_number<std::uint16_t>(trim(given->second)))
      given->second = std::to_string(*count + most_own_sessions);
  }
  return settings;
}

bool says_ready(const fs::path& pid_file) {
  const auto lines = split(try_read_file(pid_file).value_or(""), '\n');
  return lines.size() >= 8 && lines[7].starts_with("ready");
}

}  // namespace

std::string Network::client_host() const {
  const std::string first(trim(split(listen, ',').front()));
  if (first == "*" || first == "0.0.0.0") return "127.0.0.1";
  return first == "::" ? "::1" : first;
}

bool Network::is_local() const {
  const auto addresses = split(listen, ',');
  return socket_only || std::all_of(addresses.begin(), addresses.end(), [](const auto& listed) {
           const std::string_view address = trim(listed);
           return address.starts_with("127.") || address == "::1" || address == "localhost";
         });
}

void check_setting_name(const std::string& name) {
  static const std::map<std::string, std::string> reserved{
      {"port", "use --port"},
      {"listen_addresses", "use --listen"},
      {"unix_socket_directories", "use --socket"},
      {"data_directory", "use --tmpfs-dir or --disk-dir"},
      {"config_file", "pass each setting with -c"},
      {"hba_file", "mayfly writes the access rules"}};
  if (const auto found = reserved.find(name); found != reserved.end()) {
    throw Error("{} cannot be set; {}", name, found->second);
  }
}

bool is_out_of_room(const std::exception& error) {
  if (const auto* failed_call = dynamic_cast<const SystemError*>(&error)) {
    return failed_call->code() == ENOSPC || failed_call->code() == EDQUOT;
  }
  return dynamic_cast<const OutOfRoom*>(&error) != nullptr || tells_of_no_room(error.what());
}

Server::Server(Cluster cluster, ServerOptions options)
    : cluster_(std::move(cluster)),
      options_(std::move(options)),
      sockets_(open_file(cluster_.sockets(), O_PATH | O_DIRECTORY)),
      socket_path_(cluster_.sockets()),
      log_(open_file(cluster_.folder / "server.log", O_RDWR | O_CREAT | O_TRUNC | O_APPEND)) {
  // A socket's path is short, and libpq reads a comma in it as a list.
  if (socket_path_.size() > longest_socket_folder || socket_path_.contains(",")) {
    socket_path_ = fmt::format("/proc/{}/fd/{}", getpid(), sockets_.get());
  }
  const Network& network = options_.network;
  address_.host = network.socket_only ? socket_path_ : network.client_host();
  address_.port = network.port != 0     ? network.port
                  : network.socket_only ? socket_port
                                        : port_of(reservation_ = reserve_port());

  if (!options_.is_held) {
    write_own_files();
  } else if (has_default_address()) {
    hold_.emplace(std::move(listen_on({address_.host}, address_.port).front()));
  } else {
    hold_.emplace(Fd());
  }
  launch();
}

bool Server::has_default_address() const {
  return !options_.network.socket_only && options_.network.listen == Network().listen;
}

void Server::write_own_files() const {
  std::string defaults;
  for (const auto& [name, value] : with_own_sessions(options_.defaults)) {
    defaults += fmt::format("{} = '{}'\n", name, value);
  }
  write_server_file(cluster_, settings_file, defaults);
  write_server_file(cluster_, "pg_hba.conf", access_rules(options_));
}

void Server::launch() {
  const Network& network = options_.network;
  std::vector<std::string> arguments{hold_ ? probe::Hold::data_option : "-D",
                                     cluster_.data(),
                                     "-k",
                                     "../socket",
                                     "-p",
                                     std::to_string(address_.port),
                                     "-h",
                                     network.socket_only ? "" : network.listen};
  for (const auto& [name, value] : with_own_sessions(options_.settings)) {
    arguments.insert(arguments.end(), {"-c", fmt::format("{}={}", name, value)});
  }
  Launch launch = cluster_.launch("postgres", arguments);
  launch.output = launch.errors = log_.get();
  launch.stop_signal = SIGQUIT;
  // Without these, dblink and postgres_fdw would take another server on this machine for the
  // default. The server's processes work in the data directory, which gives a short path to the
  // socket.
  launch.environment["PGHOST"] =
      socket_path_ == cluster_.sockets() ? socket_path_ : "/proc/self/cwd/../socket";
  launch.environment["PGPORT"] = std::to_string(address_.port);
  std::vector<Fd> libraries;
  libraries.reserve(options_.preloads.size() + 1);
  for (const auto& wanted : options_.preloads) libraries.push_back(probe::preload(launch, wanted));
  if (hold_) libraries.push_back(probe::preload(launch, hold_->preload()));
  process_.emplace(launch);
}

void Server::release() {
  write_own_files();
  hold_.value().let_start();
}

void Server::confirm_hold() {
  if (!hold_ || hold_->has_caught(fd())) return;
  hold_.reset();
  if (ftruncate(log_.get(), 0) != 0) throw_errno("cannot empty the server's log");
  launch();
}

void Server::admit_clients() {
  if (hold_) hold_->admit_clients();
  hold_.reset();
}

void Server::wait_until_ready() {
  // The server announces itself only in its pid file. Closing an inotify watch on that takes
  // longer than the whole wait, so it is polled, at 1% of the time spent so far.
  const fs::path pid_file = cluster_.data() / "postmaster.pid";
  const Stopwatch waited;
  while (!says_ready(pid_file)) {
    if (wait_for({{fd()}}, Seconds(std::max(50e-6, waited.seconds() / 100)))) {
      throw Error("{}", failure("did not start: it", process_->stop()));
    }
  }
  // Marked for removal now, the segment goes with its last user, even after SIGKILL.
  remove_orphaned_memory(cluster_.data());
  reservation_.close();
}

Endpoint Server::admin(std::string database) const {
  return {socket_path_, address_.port, superuser_name, "", std::move(database)};
}

void Server::begin_shutdown() noexcept {
  process_->send(SIGINT);
}

void Server::shut_down() {
  begin_shutdown();
  const ExitStatus status = process_->wait();
  if (!status.ok()) throw Error("{}", failure("did not stop cleanly: it", status));
  asked_to_stop_ = true;
}

void Server::abort() noexcept {
  if (asked_to_stop_ || process_->poll()) return;
  asked_to_stop_ = true;
  process_->send(SIGQUIT);
}

std::optional<std::string> Server::stop() noexcept {
  abort();
  const ExitStatus status = process_->stop();
  if (status.signal != 0) {
    // Each backend has a session of its own, and a busy one would run on.
    end_strays(Strays::all);
    remove_orphaned_memory(cluster_.data());
  }
  if (asked_to_stop_ && status.ok()) return std::nullopt;
  return failure("died: it", status);
}

std::string Server::log_excerpt() const {
  constexpr size_t most_lines = 12;
  auto lines = split(trim(read_tail(log_.get(), log_window)), '\n');
  const auto from = [&](std::initializer_list<std::string_view> signs) {
    return std::find_if(lines.begin(), lines.end(), [&](const std::string& line) {
      return std::any_of(signs.begin(), signs.end(),
                         [&](auto sign) { return line.contains(sign); });
    });
  };
  if (const auto crash = from({"PANIC:", "was terminated by signal"}); crash != lines.end()) {
    lines.erase(lines.begin(), crash);
    lines.resize(std::min(lines.size(), most_lines));
  }
  return last_lines(join(lines, "\n"), most_lines);
}

bool Server::ran_out_of_room() const {
  // The log is on the same storage, so its last words may be missing. A tmpfs may have no size.
  std::error_code unknown;
  const fs::space_info space = fs::space(cluster_.folder, unknown);
  return (space.capacity > 0 && space.available == 0) ||
         tells_of_no_room(read_tail(log_.get(), log_window));
}

std::string Server::failure(std::string_view what, const ExitStatus& status) const {
  const std::string log = log_excerpt();
  std::string_view remedy;
  if (log.contains("Address already in use")) {
    remedy = "\nChoose another --port, or leave it out to get a free one.";
  } else if (log.contains("file descriptors") || log.contains("Too many open files")) {
    remedy = "\nRaise the limit on open files (ulimit -n).";
  } else if (log.contains("parameter \"") || log.contains("could not access file")) {
    remedy = "\nCheck the settings given with -c or in mayfly.yaml.";
  } else if (status.signal == SIGKILL || log.contains("by signal 9")) {
    remedy = "\nIf memory ran out, --storage disk needs less of it.";
  }
  return fmt::format("PostgreSQL {} {}. Its log says:\n{}{}", what, status.describe(), log, remedy);
}

}  // namespace mayfly::postgres
