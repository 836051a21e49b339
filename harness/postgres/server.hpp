#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "postgres/cluster.hpp"
#include "postgres/endpoint.hpp"
#include "probe/hold.hpp"

namespace mayfly::postgres {

/// Server settings by lower-case name.
using Settings = std::map<std::string, std::string>;

/// The sessions that mayfly itself may hold. They come on top of `max_connections`.
constexpr int most_own_sessions = 24;

struct Network {
  int port = 0;  ///< 0 for any free one.
  std::string listen = "127.0.0.1";
  bool socket_only = false;

  /// Whether only this machine can connect.
  [[nodiscard]] bool is_local() const;

  /// The address by which a client on this machine reaches `listen`.
  [[nodiscard]] std::string client_host() const;
};

struct ServerOptions {
  Network network;
  Settings defaults;              ///< They yield to ALTER SYSTEM.
  Settings settings;              ///< The user's; they beat everything.
  bool remote_superuser = false;  ///< Whether `postgres` may log in from another machine.
  bool must_recover = false;      ///< Whether its data may be started again after a crash.
  std::vector<probe::Preload> preloads;
  /// The data directory is still empty, and the server does not look at it until release().
  bool is_held = false;
};

/// Throws an Error for a setting that mayfly must control, naming the option to use.
void check_setting_name(const std::string& name);

/// The storage that holds the cluster has filled up.
class OutOfRoom : public Error {
 public:
  using Error::Error;
};

/// Whether a failure of mayfly's own, or one in PostgreSQL's words, tells of a full storage.
bool is_out_of_room(const std::exception& error);

/// Owns a running postmaster. Over TCP it wants a password; its socket, in a private folder,
/// trusts whoever reaches it.
class Server {
 public:
  /// Returns at once: the postmaster does not read `base/` unless a background worker runs.
  Server(Cluster cluster, ServerOptions options);
  ~Server() { stop(); }

  /// Lets a held server go on, once it has its files.
  void release();

  /// Call it after release(). It waits until the server has loaded its libraries, and launches one
  /// that cannot be held anew.
  void confirm_hold();

  [[nodiscard]] bool is_held() const { return hold_.has_value(); }

  /// Whether clients can connect already. They then wait for admit_clients().
  [[nodiscard]] bool queues_clients() const { return hold_ && has_default_address(); }
  void admit_clients();

  /// Throws an Error with the reason from the log if the server ends first.
  void wait_until_ready();

  /// Where clients connect; no user, password or database.
  [[nodiscard]] const Endpoint& address() const { return address_; }

  /// The superuser over the socket, for mayfly's own work.
  [[nodiscard]] Endpoint admin(std::string database) const;

  [[nodiscard]] bool must_recover() const { return options_.must_recover; }
  [[nodiscard]] int major() const { return cluster_.installation.major; }

  /// Becomes readable when the postmaster ends.
  [[nodiscard]] int fd() const { return process_->fd(); }
  [[nodiscard]] pid_t pid() const { return process_->pid(); }

  /// Starts to stop so that the data directory is whole without recovery.
  void begin_shutdown() noexcept;

  /// The same, and waits for it. Throws if it fails.
  void shut_down();

  /// Tells the server to stop at once, without waiting.
  void abort() noexcept;

  /// Stops at once and waits. Returns what happened, with the log, if it had failed by itself.
  std::optional<std::string> stop() noexcept;

  /// The log's last lines, from the first sign of trouble among them.
  [[nodiscard]] std::string log_excerpt() const;

  [[nodiscard]] bool ran_out_of_room() const;

  /// Whether `error`, which came from work on this server, is due to a full storage.
  [[nodiscard]] bool blames_room(const std::exception& error) const {
    return is_out_of_room(error) || ran_out_of_room();
  }

 private:
  [[nodiscard]] bool has_default_address() const;
  void write_own_files() const;
  void launch();
  [[nodiscard]] std::string failure(std::string_view what, const ExitStatus& status) const;

  Cluster cluster_;
  ServerOptions options_;
  Fd reservation_;
  Endpoint address_;
  Fd sockets_;
  std::string socket_path_;
  Fd log_;
  std::optional<probe::Hold> hold_;
  std::optional<Process> process_;
  bool asked_to_stop_ = false;
};

}  // namespace mayfly::postgres
