#pragma once

#include <csignal>
#include <ctime>
#include <optional>
#include <string>
#include <vector>

#include "base/notify.hpp"
#include "postgres/endpoint.hpp"
#include "postgres/installation.hpp"

// A started server has one private file, NAME.mayfly, in the state folder. Its supervisor locks
// the file for as long as it lives, so the kernel says whether it runs and which process it is.

namespace mayfly::service {

/// What `mayfly stop` sends to a supervisor.
constexpr int stop_request = SIGUSR1;

/// Among a started server's variables, it holds the name.
constexpr const char* server_variable = "MAYFLY_SERVER";

/// MAYFLY_STATE_DIR, else /tmp/mayfly-state-UID: the same with or without a login session or a
/// home.
fs::path state_folder();

/// Throws unless `name` can name a started server.
void check_service_name(const std::string& name);

/// What a supervisor tells other processes.
struct ServiceRecord {
  Environment variables;
  postgres::Endpoint endpoint;
  postgres::Installation installation;  ///< Only its `bin` is kept.
  std::string version;
  std::string storage;
  fs::path folder;  ///< The run directory.
  std::time_t started = 0;
};

/// A supervisor that was alive when it was looked up.
class Service {
 public:
  Service(std::string name, Fd file, std::optional<ServiceRecord> record)
      : name_(std::move(name)), file_(std::move(file)), record_(std::move(record)) {}

  [[nodiscard]] const std::string& name() const { return name_; }

  /// Nothing while the server is starting.
  [[nodiscard]] const std::optional<ServiceRecord>& record() const { return record_; }

  /// Nothing once it has ended; 0 if it is in another process namespace.
  [[nodiscard]] std::optional<pid_t> pid() const;

  /// Holds off the idle timeout for as long as this object lives.
  void keep_awake() const;

  /// Returns once the supervisor has ended. Throws Interrupted.
  void stop() const;

 private:
  std::string name_;
  Fd file_;
  std::optional<ServiceRecord> record_;
};

/// This user's, by name. What a dead supervisor left is removed, with a line to `notify`.
std::vector<Service> list_services(const Notify& notify);
std::optional<Service> find_service(const std::string& name, const Notify& notify);

/// Waits for a server that is still starting. Throws an Error if there is none.
Service ready_service(const std::string& name, const Notify& notify);

/// A supervisor's hold on a name. Its process must not look services up meanwhile: closing any
/// descriptor of the file would release the lock.
class Registration {
 public:
  /// Throws an Error if the name is running.
  Registration(const std::string& name, const Notify& notify);
  Registration(const Registration&) = delete;
  Registration& operator=(const Registration&) = delete;
  ~Registration();

  void publish(const ServiceRecord& record);

  /// Leaves `reason` for the next command that looks the name up.
  void leave_failure(const std::string& reason);

  /// False once someone has deleted the file, after which no command can find the server.
  /// Asking also keeps cleaners of /tmp from taking the file for an old one.
  [[nodiscard]] bool is_listed() const;

  /// Whether keep_awake() is in force, or has been since the last call.
  bool was_kept_awake();

 private:
  fs::path path_;
  Fd file_;
  std::string stamp_;
  bool has_failed_ = false;
};

}  // namespace mayfly::service
