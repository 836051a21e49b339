#include "builder/footprint.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/characters.hpp"
#include "base/parallel.hpp"
#include "base/strings.hpp"
#include "builder/path_kinds.hpp"
#include "builder/reads.hpp"
#include "builder/variables.hpp"
#include "probe/programs.hpp"

namespace mayfly::builder {
namespace {

using probe::Action;
using probe::Event;
using snapshot::Read;

std::string normal(const std::string& path) {
  const std::string text = fs::path(path).lexically_normal();
  return text.size() > 1 && text.ends_with('/') ? text.substr(0, text.size() - 1) : text;
}

fs::path repository_of(const fs::path& folder) {
  std::error_code closed;
  for (fs::path above = folder; above.has_relative_path(); above = above.parent_path()) {
    if (fs::exists(above / ".git", closed)) return above;
  }
  return folder;
}

/// Takes a step's events in order.
class Tracker {
 public:
  Tracker(const Recipe& recipe, size_t index, const OwnServer& server)
      : recipe_(recipe),
        spec_(*recipe.steps[index].spec),
        server_(server),
        is_command_(recipe.steps[index].kind == fixture::Step::Kind::command),
        result_{.reads = place_of(recipe.steps[index], index)} {
    for (const auto& file : recipe.steps[index].files)
      keyed_.insert(normal(fs::absolute(file.path)));
    if (is_command_) find_own_program();
  }

  void add(const Event& event) {
    switch (event.action) {
      case Action::look:
      case Action::read:
        return use(Read::Kind::path, event);
      case Action::list:
        return use(Read::Kind::listing, event);
      case Action::list_modules:
        return use(Read::Kind::modules, event);
      case Action::replace:
      case Action::append:
      case Action::create:
        return write(event);
      case Action::execute:
      case Action::execute_failed:
      case Action::spawn:
      case Action::start:
      case Action::shell:
        return run(event);
      case Action::connect:
      case Action::connect_remote:
        return connect(event);
      case Action::variable:
        if (!is_command_ && event.text != "PGCLIENTENCODING")
          give_up("it reads the variable " + event.text);
        return;
      case Action::unseen:
        return give_up(fmt::format("mayfly cannot see what it reads through {}", event.text));
      default:
        return;
    }
  }

  Footprint finish() && {
    // A program that has not logged its start has run without the library.
    for (const auto& [process, program] : executed_) cannot_see(program);
    for (const auto& [process, program] : spawned_) {
      if (!started_.contains(process)) cannot_see(program);
    }
    if (is_command_ && started_.empty()) cannot_see(spec_.command.front());
    if (!spec_.inputs.empty()) result_.unknown.clear();
    if (result_.unknown.empty()) digest_uses();
    if (is_command_) count_variables();
    return std::move(result_);
  }

 private:
  struct Use {
    Read read;
    Event first;
    bool was_opened = false;
  };

  void give_up(const std::string& reason) {
    if (result_.unknown.empty()) result_.unknown = reason;
  }

  void cannot_see(const std::string& program) {
    give_up(fmt::format("mayfly cannot see what {} reads", normal(program)));
  }

  /// mayfly searched PATH for the command, and the kernel read it, so neither is in the log.
  void find_own_program() {
    const std::string& name = spec_.command.front();
    for (const auto& folder :
         name.contains("/") ? std::vector<fs::path>{""} : search_path(server_.environment)) {
      const std::string path = fs::path(result_.reads.folder) / folder / name;
      const Event found{Action::read, 0, probe::state_of(path), path};
      use(Read::Kind::path, found);
      if (found.state.type == S_IFREG && access(path.c_str(), X_OK) == 0)
        return check_program(path);
    }
  }

  void check_program(const std::string& path) {
    if (!programs_.insert(path).second) return;
    if (probe::bypasses_c_library(path)) cannot_see(path);
    result_.has_other_clock |= path.ends_with("/date");
  }

  void run(const Event& event) {
    if (!is_command_) {
      // mayfly starts psql. What a script starts gets its environment, and may read the time.
      if (event.action == Action::start) return;
      runs_programs_ = result_.has_other_clock = true;
      return give_up("it runs a shell command");
    }
    if (event.action == Action::start) started_.insert(event.number);
    if (event.action == Action::start || event.action == Action::execute_failed)
      executed_.erase(event.number);
    // Python's ctypes runs ldconfig, which is static, to list the system's libraries.
    if (event.text.empty() || event.text.ends_with("/ldconfig")) return;
    if (event.action == Action::execute) executed_[event.number] = event.text;
    if (event.action == Action::spawn && event.number != 0) spawned_[event.number] = event.text;
    if (event.state.type == S_IFREG) check_program(event.text);
    use(Read::Kind::path, {Action::read, 0, event.state, event.text});
  }

  void connect(const Event& event) {
    const bool is_own = event.action == Action::connect &&
                        (event.text.empty() ? event.number == server_.port
                                            : event.state.inode == server_.socket_inode ||
                                                  describes_machine(event.text));
    if (is_own) return;
    if (event.text.empty())
      return give_up(fmt::format("it connects to another server, on port {}", event.number));
    // Even with no server there today, there may be one tomorrow.
    if (event.state.type == 0) return use(Read::Kind::path, event);
    give_up("it connects to " + event.text);
  }

  [[nodiscard]] bool is_left_out(const std::string& path) const {
    const std::string share = recipe_.installation.share;
    return describes_machine(path) || is_runtime_cache(path) || path.starts_with(server_.folder) ||
           path.starts_with(share + "/extension") || path.starts_with(share + "/timezone") ||
           keyed_.contains(path) || recipe_.installation.is_packaged_code(path);
  }

  void write(const Event& event) {
    const std::string path = normal(event.text);
    if (is_left_out(path) || (event.action == Action::create && event.state.type != 0)) return;
    (event.action == Action::append ? appended_ : replaced_).insert(path);
    const fs::path name = path;
    own_names_[name.parent_path()].insert(name.filename());
  }

  void use(Read::Kind kind, const Event& event) {
    const std::string path =
        event.text.c_str();  // NOLINT(*-string-cstr): a listing's names follow.
    const std::string plain = normal(path);
    if (path.ends_with(".so") && event.state.type == S_IFREG && event.action == Action::look &&
        !path.ends_with("/pg_stat_statements.so") && libraries_.insert(path).second) {
      result_.has_other_clock |= probe::asks_server_for_time(path);
    }
    if (is_left_out(plain) || replaced_.contains(plain)) return;
    // The server's own libraries are part of the key.
    if (!is_command_ && path.ends_with(".so")) return;
    if (event.action == Action::read && event.state.type != 0 && event.state.type != S_IFREG &&
        event.state.type != S_IFDIR) {
      give_up(plain + " is not a regular file");
    }
    Use& known = uses_.try_emplace({kind, path}, Use{{kind, path}, event}).first->second;
    known.was_opened |= event.action != Action::look;
  }

  /// With `inputs:` the user answers for what programs read. The programs, and the project's
  /// files that they leave unchanged, count all the same.
  [[nodiscard]] bool counts(const Use& use, const std::string& repository) const {
    const std::string path = normal(use.read.path);
    const bool is_written = replaced_.contains(path) || appended_.contains(path);
    if (runs_programs_ && !spec_.inputs.empty()) {
      return use.read.kind == Read::Kind::path && use.first.state.type == S_IFREG &&
             use.was_opened && !is_written &&
             (path.starts_with(repository) ||
              (programs_.contains(use.read.path) && !is_system_program(path)));
    }
    // A look before making a folder, or before adding to a log.
    return use.was_opened || !is_written ||
           (replaced_.contains(path) && probe::state_of(path).type != S_IFDIR);
  }

  void digest_uses() {
    const std::string& folder = result_.reads.folder;
    // Later steps and the tests may need the files that it leaves in the project.
    for (const auto& path : spec_.inputs.empty() ? replaced_ : std::set<std::string>()) {
      const Event now{Action::read, 0, probe::state_of(path), path};
      if (path.starts_with(folder + "/") && now.state.type == S_IFREG)
        uses_.try_emplace({Read::Kind::path, path}, Use{{Read::Kind::path, path}, now, true});
    }
    const std::string repository = repository_of(folder) / "";
    const std::string share = recipe_.installation.share / "";
    std::vector<Use*> counted;
    for (auto& [key, use] : uses_) {
      if (counts(use, repository)) counted.push_back(&use);
    }
    std::vector<char> held(counted.size());
    parallel_for(counted.size(), std::min(file_threads(), counted.size() / 64),
                 [&](size_t i) { held[i] = static_cast<char>(digest(*counted[i])); });
    for (size_t i = 0; i < counted.size(); ++i) {
      Read& read = counted[i]->read;
      read.path = from_own_folder(read.path);
      if (held[i] == 0) result_.changed = read.path;
      if (std::string_view rest = read.path; take(rest, share))
        read.path = fmt::format("{}{}", share_mark, rest);
      result_.reads.reads.push_back(std::move(read));
    }
  }

  /// Returns whether the digest is of what the step found.
  bool digest(Use& use) const {
    Read& read = use.read;
    if (read.kind != Read::Kind::path) {
      if (const auto own = own_names_.find(normal(read.path)); own != own_names_.end())
        read.own_names.assign(own->second.begin(), own->second.end());
      auto names = split(use.first.text, '\0');
      names.erase(names.begin());
      read.digest = digest_of_names(read, read.path, std::move(names));
      return read.digest == current_digest(read, read.path, *recipe_.digests);
    }
    read.digest = current_digest(read, read.path, *recipe_.digests);
    // The next run would read more than this one has.
    if (appended_.contains(normal(read.path))) return false;
    const probe::FileState now = probe::state_of(read.path);
    return now.type == S_IFREG ? now == use.first.state : now.type == use.first.state.type;
  }

  [[nodiscard]] std::string from_own_folder(std::string_view path) const {
    for (const fs::path& folder :
         {fs::path(result_.reads.folder), fs::absolute(spec_.folder / ".").parent_path()}) {
      if (path == folder.native()) return ".";
      if (take(path, (folder / "").native())) return std::string(path);
    }
    return std::string(path);
  }

  void count_variables() {
    constexpr std::uint64_t largest_source = 1 << 20;
    snapshot::StepReads& reads = result_.reads;
    std::set<std::string> names;
    find_named_variables(spec_, join(spec_.command, " "), names);
    for (const Read& read : reads.reads) {
      if (read.path.starts_with('/') || is_third_party(read.path)) continue;
      const std::string path = reads.folder + "/" + read.path;
      const probe::FileState state = probe::state_of(path);
      if (state.type == S_IFREG && state.size <= largest_source)
        find_named_variables(spec_, try_read_file(path).value_or(""), names);
    }
    reads.named_variables.assign(names.begin(), names.end());
    reads.variables = counted_variables(spec_, recipe_.spec, reads);
  }

  const Recipe& recipe_;
  const fixture::FixtureSpec& spec_;
  const OwnServer& server_;
  bool is_command_;
  bool runs_programs_ = is_command_;
  Footprint result_;
  std::set<std::string> keyed_;
  std::map<std::pair<Read::Kind, std::string>, Use> uses_;
  std::set<std::string> replaced_;  ///< From then on, what the step finds there is its own work.
  std::set<std::string> appended_;
  std::map<std::string, std::set<std::string>> own_names_;  ///< Of both, by folder.
  std::set<std::int64_t> started_;
  std::map<std::int64_t, std::string> executed_;  ///< By process, until it has started.
  std::map<std::int64_t, std::string> spawned_;
  std::set<std::string> programs_;
  std::set<std::string> libraries_;
};

}  // namespace

Footprint footprint_of(std::span<const Event> events, const Recipe& recipe, size_t step,
                       const OwnServer& server) {
  Tracker tracker(recipe, step, server);
  for (const Event& event : events) tracker.add(event);
  return std::move(tracker).finish();
}

}  // namespace mayfly::builder
