#pragma once

#include <csignal>
#include <ctime>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/notify.hpp"
#include "service/record.hpp"

// A started server has one private file in the state folder. Its supervisor locks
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

/// Names a state file: NAME.mayfly, or NAME@SCOPE.mayfly.
struct ServiceId {
  std::string name;
  std::string scope;  ///< Tells servers of one name apart; empty where the name is enough.
};

/// A supervisor that was alive when it was looked up.
class Service {
 public:
  Service(ServiceId id, Fd file, const Environment& fields)
      : id_(std::move(id)),
        file_(std::move(file)),
        owner_(read_owner(fields)),
        record_(read_record(fields)) {}

  [[nodiscard]] const ServiceId& id() const { return id_; }
  [[nodiscard]] const std::string& name() const { return id_.name; }
  [[nodiscard]] const Owner& owner() const { return owner_; }

  /// Nothing while the server is starting.
  [[nodiscard]] const std::optional<ServiceRecord>& record() const { return record_; }

  /// Nothing once it has ended; 0 if it is in another process namespace.
  [[nodiscard]] std::optional<pid_t> pid() const;

  /// Holds off the idle timeout for as long as this object lives. False if it is too late, as the
  /// supervisor has decided to end.
  [[nodiscard]] bool keep_awake() const;

  /// Whether any other Service object, in any process, keeps it awake.
  [[nodiscard]] bool is_in_use() const;

  /// Returns once the supervisor has ended. Throws Interrupted.
  void stop() const;

 private:
  ServiceId id_;
  Fd file_;
  Owner owner_;
  std::optional<ServiceRecord> record_;
};

/// This user's, by name. What a dead supervisor left is removed, with a line to `notify`.
std::vector<Service> list_services(const Notify& notify);
std::optional<Service> find_service(const ServiceId& id, const Notify& notify);

/// Waits for a server that is still starting, and keeps it awake. Nothing if it ends first.
std::optional<Service> when_ready(std::optional<Service> service, const Notify& notify);

/// Stops the server and removes what it left if it had to be killed.
void stop_service(const Service& service, const Notify& notify);

class AlreadyRunning : public Error {
 public:
  explicit AlreadyRunning(const std::string& name);
};

/// A supervisor's hold on a name. Its process must not look services up meanwhile: closing any
/// descriptor of the file would release the lock.
class Registration {
 public:
  /// Throws AlreadyRunning.
  Registration(const ServiceId& id, const Owner& owner, const Notify& notify);
  Registration(const Registration&) = delete;
  Registration& operator=(const Registration&) = delete;
  ~Registration();

  void publish(const ServiceRecord& record);

  /// Leaves the reason why the server has ended for the next command that looks the name up.
  void leave_note(const std::string& note);

  /// False once someone has deleted the file, after which no command can find the server.
  /// Asking also keeps cleaners of /tmp from taking the file for an old one.
  [[nodiscard]] bool is_listed() const;

  /// Whether keep_awake() is in force, or has been since the last call.
  bool was_kept_awake();

  /// Makes every later keep_awake() fail, unless one is in force. Returns whether it did.
  bool close_if_unused();

 private:
  fs::path path_;
  Fd file_;
  std::string stamp_;
  bool has_note_ = false;
};

}  // namespace mayfly::service
