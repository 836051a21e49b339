#include "service/registry.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <array>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "formats/pairs.hpp"
#include "os/poll_until.hpp"
#include "os/process_status.hpp"
#include "os/signals.hpp"
#include "sandbox/run_directory.hpp"

namespace mayfly::service {
namespace {

constexpr std::string_view suffix = ".mayfly";
constexpr std::string_view signature = "mayfly=1&";
constexpr Seconds stop_grace{30};

/// The bytes of a state file that are locked.
enum Slot { life, use };

struct flock range(Slot slot, short type) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = slot, .l_len = 1};
}

std::optional<pid_t> holder(const Fd& file, Slot slot) {
  struct flock asked = range(slot, F_WRLCK);
  if (fcntl(file.get(), F_GETLK, &asked) != 0) throw_errno("cannot test a lock");
  if (asked.l_type == F_UNLCK) return std::nullopt;
  return asked.l_pid;
}

struct stat status_of(const Fd& file) {
  struct stat status{};
  if (fstat(file.get(), &status) != 0) throw_errno("cannot read {}", state_folder().string());
  return status;
}

fs::path path_of(const ServiceId& id) {
  return state_folder() /
         fmt::format("{}{}{}{}", id.name, id.scope.empty() ? "" : "@", id.scope, suffix);
}

/// The state folder, locked for a moment against all other processes. The default one exists only
/// while it is in use.
class LockedFolder {
 public:
  enum Absent { create, leave };

  explicit LockedFolder(Absent absent) {
    const fs::path path = state_folder();
    do {
      if (absent == create) make_private_directories(path);
      fd_ = Fd(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC | (is_own_ ? O_NOFOLLOW : 0)));
      if (!fd_ && errno == ENOENT && absent == leave) return;
      if (!fd_ && errno == ENOENT && !fs::is_symlink(path)) continue;
      if (!fd_)
        throw_errno("name another folder in MAYFLY_STATE_DIR: cannot use {}", path.string());
      if (is_own_ && status_of(fd_).st_uid != geteuid()) {
        throw Error("{} is another user's; name a folder in MAYFLY_STATE_DIR", path.string());
      }
      while (flock(fd_.get(), LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK) throw_errno("cannot lock {}", path.string());
        wait_for({}, Seconds(0.001));
      }
    } while (!fd_ || status_of(fd_).st_nlink == 0);
  }

  ~LockedFolder() {
    if (fd_ && is_own_) rmdir(state_folder().c_str());
  }

  explicit operator bool() const { return static_cast<bool>(fd_); }

 private:
  bool is_own_ = !inherited_variable("MAYFLY_STATE_DIR");
  Fd fd_;
};

std::optional<Service> look_up(const LockedFolder& folder, const ServiceId& id,
                               const Notify& notify) {
  const fs::path path = path_of(id);
  struct stat status{};
  if (!folder || lstat(path.c_str(), &status) != 0) return std::nullopt;
  Fd file(open(path.c_str(), O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!file || !S_ISREG(status.st_mode) || status_of(file).st_uid != geteuid()) return std::nullopt;
  const bool is_alive = holder(file, life).has_value();
  const std::string content = read_tail(file.get());
  if (!content.starts_with(signature)) return std::nullopt;
  Environment fields = formats::unpack_pairs(content);
  if (is_alive) return Service(id, std::move(file), fields);
  if (status_of(file).st_nlink == 0) return std::nullopt;

  if (const auto record = read_record(fields))
    sandbox::sweep_run_directories(record->folder.parent_path());
  unlink(path.c_str());
  fields.emplace("note", "its supervisor was killed, and its data is removed");
  notify(fmt::format("'{}' has ended: {}", id.name, fields["note"]));
  return std::nullopt;
}

}  // namespace

fs::path state_folder() {
  // Fixed at the first call, as a supervisor leaves its working directory.
  static const fs::path folder =
      fs::absolute(inherited_variable("MAYFLY_STATE_DIR")
                       .value_or(fmt::format("/tmp/mayfly-state-{}", geteuid())));
  return folder;
}

void check_service_name(const std::string& name) {
  constexpr size_t longest = 100;
  constexpr const char* allowed = "abcdefghijklmnopqrstuvwxyz0123456789._-";
  if (name.empty() || name.size() > longest || name.starts_with('.') || name.starts_with('-') ||
      to_lower(name).find_first_not_of(allowed) != std::string::npos) {
    throw Error(
        "'{}' is no name; use up to {} letters, digits, '_', and after the first '.' or '-'", name,
        longest);
  }
}

std::optional<pid_t> Service::pid() const {
  return holder(file_, life);
}

bool Service::keep_awake() const {
  struct flock shared = range(use, F_RDLCK);
  if (fcntl(file_.get(), F_OFD_SETLK, &shared) != 0) return false;
  futimens(file_.get(), nullptr);
  return pid().has_value();
}

bool Service::is_in_use() const {
  struct flock asked = range(use, F_WRLCK);
  return fcntl(file_.get(), F_OFD_GETLK, &asked) == 0 && asked.l_type == F_RDLCK;
}

void Service::stop() const {
  const auto id = pid();
  if (!id) return;
  if (*id <= 0) throw Error("'{}' runs in another container; stop it from there", name());
  // The front waits for the supervisor, and ends right after it.
  const pid_t front = process_status(*id).value_or(ProcessStatus()).parent;
  // The id is the supervisor's for as long as the lock is held, so each signal follows a look at
  // it.
  const auto send = [&](int signal) {
    if (pid() == id && kill(*id, signal) != 0 && errno != ESRCH)
      throw_errno("cannot stop '{}', process {}", name(), *id);
  };
  send(stop_request);
  send(SIGCONT);
  for (const Stopwatch waited; pid() == id; wait_for({}, polling_pause(waited))) {
    if (waited.seconds() > stop_grace.count()) send(SIGKILL);
  }
  // It gives up the lock last but for the processes that it has yet to end.
  wait_for_end(*id, stop_grace);
  if (front > 1) wait_for_end(front, Seconds(1));
}

std::vector<Service> list_services(const Notify& notify) {
  const LockedFolder folder(LockedFolder::leave);
  std::vector<Service> services;
  for (const auto& file : list_names(state_folder())) {
    if (!file.ends_with(suffix)) continue;
    const auto parts = split(file.substr(0, file.size() - suffix.size()), '@');
    auto service = look_up(folder, {parts.front(), parts.size() > 1 ? parts[1] : ""}, notify);
    if (service) services.push_back(std::move(*service));
  }
  return services;
}

std::optional<Service> find_service(const ServiceId& id, const Notify& notify) {
  return look_up(LockedFolder(LockedFolder::leave), id, notify);
}

std::optional<Service> when_ready(std::optional<Service> service, const Notify& notify) {
  while (service && !(service->record() && service->keep_awake())) {
    wait_for({}, Seconds(0.005));
    service = find_service(ServiceId(service->id()), notify);
  }
  return service;
}

void stop_service(const Service& service, const Notify& notify) {
  service.stop();
  find_service(service.id(), notify);
}

AlreadyRunning::AlreadyRunning(const std::string& name)
    : Error(
          "'{0}' is already running; `mayfly env --name {0}` prints its variables, --if-needed "
          "keeps it unless it is stale, --replace starts it anew, and another --name starts a "
          "second server",
          name) {}

Registration::Registration(const ServiceId& id, const Owner& owner, const Notify& notify)
    : path_(path_of(id)) {
  const LockedFolder folder(LockedFolder::create);
  if (look_up(folder, id, notify)) throw AlreadyRunning(id.name);
  // systemd-tmpfiles leaves a file with the sticky bit alone, however old it looks.
  file_ = open_file(path_, O_RDWR | O_CREAT | O_EXCL, S_ISVTX | 0600);
  try {
    write_all(file_.get(), std::string(signature) + formats::pack_pairs(fields_of(owner)));
  } catch (const SystemError& error) {
    unlink(path_.c_str());
    throw SystemError(error.code(), "cannot write " + path_.string());
  }
  // Unlike the newer kinds, this kind of lock tells others the id of its holder.
  struct flock exclusive = range(life, F_WRLCK);
  if (fcntl(file_.get(), F_SETLK, &exclusive) != 0) throw_errno("cannot lock {}", path_.string());
}

Registration::~Registration() {
  try {
    if (has_note_ || !is_listed()) return;
    unlink(path_.c_str());
    const LockedFolder removed_if_empty(LockedFolder::leave);
  } catch (...) {  // NOLINT(bugprone-empty-catch): at worst an empty folder stays.
  }
}

void Registration::publish(const ServiceRecord& record) {
  const LockedFolder folder(LockedFolder::leave);
  write_all(file_.get(), "&" + formats::pack_pairs(fields_of(record)));
  stamp_ = file_stamp(path_);
}

void Registration::leave_note(const std::string& note) {
  write_all(file_.get(), "&" + formats::pack_pairs({{"note", note}}));
  has_note_ = true;
}

bool Registration::is_listed() const {
  const std::array<timespec, 2> read_now{{{0, UTIME_NOW}, {0, UTIME_OMIT}}};
  futimens(file_.get(), read_now.data());
  return status_of(file_).st_nlink > 0;
}

bool Registration::was_kept_awake() {
  const std::string before = std::exchange(stamp_, file_stamp(path_));
  return holder(file_, use) || stamp_ != before;
}

bool Registration::close_if_unused() {
  struct flock exclusive = range(use, F_WRLCK);
  return fcntl(file_.get(), F_SETLK, &exclusive) == 0;
}

}  // namespace mayfly::service
