#include "base/strings.hpp"
#include "cli/commands/all.hpp"
#include "cli/config/client_variables.hpp"
#include "cli/config/server_flags.hpp"
#include "cli/config/staleness.hpp"
#include "cli/output/console.hpp"
#include "cli/output/output_file.hpp"
#include "cli/output/run_record.hpp"
#include "cli/output/server_log.hpp"
#include "os/children.hpp"
#include "os/process/guard.hpp"
#include "os/signals.hpp"
#include "service/supervisor.hpp"

namespace mayfly::cli {
namespace {

struct StartOptions {
  ServerFlags server;
  VariableFormat format = VariableFormat::sh;
  bool foreground = false;
  bool replace = false;
  bool if_needed = false;
  bool attach = false;
  bool shared = false;
  service::Lifetime lifetime;
};

/// One call of `mayfly start`.
class Start {
 public:
  Start(const ConfigFlags& flags, const StartOptions& options)
      : flags_(flags),
        options_(options),
        config_(flags.resolve()),
        project_(service::find_project([](const std::string&) {})) {
    check_output_file(config_.json);
    check_output_file(config_.log);
  }

  /// A server that outlives the call.
  int lasting() {
    const service::ServiceId id = service::id_for(options_.server.name(), project_);
    if (const auto status = options_.foreground ? std::nullopt : detach()) {
      if (*status == 128 + SIGKILL) service::find_service(id, print_message);
      return *status;
    }
    for (;;) {
      try {
        return is_already_served() ? 0 : serve(id, options_.lifetime);
      } catch (const service::AlreadyRunning&) {
        // Another call has started one meanwhile, which may be all that this one needs.
        if (!options_.if_needed) throw;
        sandbox_.reset();
      } catch (const Interrupted& interrupted) {
        if (interrupted.signal != service::stop_request) throw;
        throw Error("'{}' was stopped before it was ready", id.name);
      }
    }
  }

  /// A server for as long as the caller lives.
  int attached() {
    end_with_parent();
    try {
      if (const auto service = fitting_started_server()) return hold(*service);
      if (const auto status = options_.shared ? share() : std::nullopt) return *status;
      sandbox_.emplace(config_.sandbox);
      log_ = copy_server_log(*sandbox_, config_.log);
      write_output_file(config_.json, run_record(*sandbox_, {}));
      print(client_variables(*sandbox_, config_), sandbox_->endpoint());
      wait_for({{sandbox_->server().fd()}});
      print_message(describe_death());
      return own_failure_status;
    } catch (const Interrupted& interrupted) {
      if (interrupted.signal != caller_gone) throw;
    }
    if (const auto kept = keep_for_failed_tests()) print_message(*kept);
    if (shared_id_) {
      wait_if_last(*shared_id_);
    } else if (options_.shared) {
      end_strays(
          Strays::all);  // A shared server that is not ready yet; another caller starts it again.
    }
    return 0;
  }

 private:
  [[nodiscard]] std::optional<service::Service> find_running() const {
    return service::find_named(options_.server.name(), project_, print_message);
  }

  /// Prints the variables of a running server that --if-needed can keep. Otherwise, it makes room
  /// for a new one or throws.
  bool is_already_served() {
    auto old = find_running();
    if (options_.if_needed && !options_.replace)
      old = service::when_ready(std::move(old), print_message);
    if (!old) return false;
    if (!options_.replace) {
      if (!options_.if_needed) throw service::AlreadyRunning(old->name());
      const auto reason = why_unfit(*old->record(), config_, Strictness::like_new);
      if (!reason) {
        print(old->record()->variables, old->record()->endpoint);
        return true;
      }
      if (!service::belongs_to(*old, project_)) {
        throw Error("'{}' belongs to {}; choose another --name, or pass --replace", old->name(),
                    old->owner().folder.string());
      }
      print_message(fmt::format("replacing '{}': {}", old->name(), *reason));
    }
    if (old->record()) start_beside(*old->record());
    service::stop_service(*old, print_message);
    return false;
  }

  /// Starts the new server while the old one runs, so that a fault in the options or fixtures
  /// costs nothing. If the old one holds its port or its room, this is only a trial.
  void start_beside(const service::ServiceRecord& old) {
    sandbox::SandboxOptions beside = config_.sandbox;
    const bool needs_old_port = beside.run.network.port == old.endpoint.port;
    if (needs_old_port) beside.run.network.port = 0;
    sandbox_.emplace(beside);
    format_variables(sandbox_->variables(), options_.format);
    if (needs_old_port || !sandbox_->place().why_not_tmpfs.empty()) sandbox_.reset();
  }

  int serve(const service::ServiceId& id, const service::Lifetime& lifetime) {
    const fs::path file = config_.file.empty() ? "" : fs::absolute(config_.file);
    registration_.emplace(id, service::Owner{project_.folder, file}, print_message);
    if (!sandbox_) sandbox_.emplace(config_.sandbox);
    if (config_.log == "-" && !options_.foreground) {
      print_message(
          "a started server lets go of standard error; `mayfly logs --follow` shows its log");
    } else {
      log_ = copy_server_log(*sandbox_, config_.log);
    }
    service::ServiceRecord record = make_record(*sandbox_, flags_, config_);
    // A shared server has no name that a command could give, so it looks like an enclosing run.
    if (!lifetime.ends_with_last_user) record.variables[service::server_variable] = id.name;
    registration_->publish(record);
    write_output_file(config_.json, run_record(*sandbox_, {}));
    if (!lifetime.ends_with_last_user) print(record.variables, record.endpoint);
    announce_ready();

    const service::Ending ending = service::supervise(*sandbox_, *registration_, lifetime);
    if (ending == service::Ending::idle)
      print_message(fmt::format("stopping '{}': it is idle", id.name));
    if (ending == service::Ending::unlisted)
      print_message(fmt::format("stopping '{}': its state file was deleted", id.name));
    if (const auto kept =
            ending == service::Ending::unused ? keep_for_failed_tests() : std::nullopt)
      registration_->leave_note(*kept);
    if (ending != service::Ending::server_died) return 0;
    const std::string failure = describe_death();
    print_message(failure);
    if (!options_.foreground) registration_->leave_note(failure);
    return own_failure_status;
  }

  /// How to open the data, if it is kept.
  std::optional<std::string> keep_for_failed_tests() {
    if (!config_.sandbox.run.keep_on_failure || !sandbox_ || sandbox_->kept_databases().empty())
      return std::nullopt;
    return sandbox_->keep();
  }

  /// The last caller sees the shared server go, and prints the note that it may leave.
  static void wait_if_last(const service::ServiceId& id) {
    while (const auto service = service::find_service(id, print_message)) {
      if (service->is_in_use() || !service->record()) return;
      wait_for({}, Seconds(0.005));
    }
  }

  std::string describe_death() {
    const auto advice = sandbox_->room_advice();
    const std::string failure = config_.sandbox.run.keep_on_failure
                                    ? sandbox_->keep()
                                    : sandbox_->stop().value_or("the server was shut down");
    return advice ? failure + "\n" + *advice : failure;
  }

  /// The server keeps the flags that it was started with, as long as this call's change nothing.
  [[nodiscard]] std::optional<service::Service> fitting_started_server() const {
    auto service = service::when_ready(find_running(), print_message);
    if (!service || !service::belongs_to(*service, project_)) return std::nullopt;
    const service::ServiceRecord& record = *service->record();
    try {
      const Config wanted = flags_.over(ConfigFlags::unpack(record.origin.flags)).read();
      if (!why_unfit(record, wanted, Strictness::like_new)) return service;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): its own flags no longer work.
    }
    return std::nullopt;
  }

  /// Joins the server of all calls with these options, starting it if this is the first. Nothing
  /// if a file that it read has changed since.
  std::optional<int> share() {
    const service::ServiceId id{"attached",
                                digest_of(project_.folder.string() + identity_of(config_)).hex()};
    for (bool is_new = false;; is_new = true) {
      if (const auto service =
              service::when_ready(service::find_service(id, print_message), print_message)) {
        if (!is_new && why_unfit(*service->record(), config_, Strictness::known_changes))
          return std::nullopt;
        shared_id_ = id;
        return hold(*service);
      }
      const auto status = detach();
      if (status && *status != 0) return status;
      try {
        if (!status) return serve(id, {.ends_with_last_user = true});
      } catch (const service::AlreadyRunning&) {
        return 0;
      }
    }
  }

  [[nodiscard]] int hold(const service::Service& service) const {
    print(service.record()->variables, service.record()->endpoint);
    while (service.pid()) wait_for({}, Seconds(1));
    throw Error("'{}' was stopped while it was in use", service.name());
  }

  void print(const Environment& variables, const postgres::Endpoint& endpoint) const {
    if (options_.attach && options_.format == VariableFormat::json) {
      print_variable_changes(variables);
    } else {
      print_variables(variables, endpoint, options_.format);
    }
    if (options_.attach) end_with_input();
  }

  const ConfigFlags& flags_;
  const StartOptions& options_;
  Config config_;
  service::Project project_;
  std::optional<service::ServiceId> shared_id_;
  std::optional<FileFollower> log_;
  // The name stays taken until the server is gone.
  std::optional<service::Registration> registration_;
  std::optional<sandbox::Sandbox> sandbox_;
};

int start(const ConfigFlags& flags, const StartOptions& options) {
  if (options.shared && !options.attach) throw Error("--shared needs --attach");
  if (options.attach && (options.foreground || options.replace || options.if_needed ||
                         options.lifetime.idle_timeout)) {
    throw Error(
        "--attach ends with its caller and leaves a started server as it is, so it takes none of "
        "--foreground, --replace, --if-needed and --idle-timeout");
  }
  Start call(flags, options);
  return options.attach ? call.attached() : call.lasting();
}

std::optional<Seconds> to_timeout(const std::string& text) {
  const auto duration = parse_duration(text);
  if (!duration) throw Error("'{}' is not a time such as 90s, 30min or 2h, or 0 for none", text);
  return duration->count() > 0 ? duration : std::nullopt;
}

}  // namespace

Command start_subcommand() {
  const ConfigFlags flags;
  const auto given = std::make_shared<StartOptions>();
  std::vector<Option> options{
      given->server.name_option(),
      format_option({given, &given->format}),
      switch_option("if-needed", "Keep the running server, unless it is stale",
                    {given, &given->if_needed}),
      switch_option("replace", "Stop the running server, once the new one works",
                    {given, &given->replace}),
      switch_option("foreground", "Do not return until a signal or `mayfly stop`",
                    {given, &given->foreground}),
      switch_option("attach", "Provide a server until standard input closes or the caller ends",
                    {given, &given->attach}),
      switch_option("shared", "With --attach: one server for all callers with these options",
                    {given, &given->shared}),
      {"idle-timeout", "TIME", "Stop after this long without a client, such as 30min",
       [given](const std::string& text) { given->lifetime.idle_timeout = to_timeout(text); }}};
  for (auto& option : flags.options()) options.push_back(std::move(option));
  return {.name = "start",
          .summary = "Start a seeded server that outlives this call, and print its variables",
          .options = std::move(options),
          .run = [=](const auto&) { return start(flags, *given); }};
}

}  // namespace mayfly::cli
