#include "sandbox/sandbox.hpp"

#include <fcntl.h>

#include <algorithm>

#include "os/parallel.hpp"
#include "os/text.hpp"
#include "sandbox/access.hpp"
#include "sandbox/password.hpp"
#include "sandbox/restore.hpp"
#include "sandbox/tuning.hpp"

namespace mayfly {
namespace {

/// The final snapshot, an earlier one and initdb's may each prove damaged.
constexpr int most_rebuilds = 3;

std::string room_remedy(const Place& place) {
  return fmt::format("{} ({}) is full; {}", place.folder.string(), place.file_system.type,
                     place.storage == Storage::tmpfs
                         ? "enlarge it, name another with --tmpfs-dir, or use --storage disk"
                         : "free some room, or name another folder with --disk-dir");
}

/// Dead runs in the folder that this run takes are swept before its room is measured.
void sweep_everywhere(const StorageOptions& options) {
  std::vector<fs::path> folders = candidate_folders(options, Storage::tmpfs);
  for (const auto& folder : candidate_folders(options, Storage::disk)) {
    if (std::count(folders.begin(), folders.end(), folder) == 0) folders.push_back(folder);
  }
  for (const auto& folder : folders) sweep_run_directories(folder);
}

}  // namespace

Sandbox::Sandbox(SandboxOptions options) : options_(std::move(options)) {
  const Recipe recipe = make_recipe(options_);
  Builder builder(options_, recipe, timings_);
  for (int rebuilds = 0;; stop()) {
    try {
      start(builder, recipe);
      break;
    } catch (const DamagedSnapshot& damage) {
      if (++rebuilds > most_rebuilds) throw;
      builder.discard_damaged(damage);
    } catch (const std::exception& error) {
      if (!directory_ || !tells_of_no_room(error.what())) throw;
      if (options_.storage.storage != Storage::automatic || place_.storage == Storage::disk) {
        throw Error("{}\n{}", error.what(), room_remedy(place_));
      }
      options_.notify(fmt::format("using disk: the fixtures filled {}", place_.folder.string()));
      options_.storage.storage = Storage::disk;
    }
  }
  isolation_ = isolation_of(snapshot_->notes());
  cache_use_ = builder.cache_use();
  server_version_ = split(snapshot_->note("server version"), ' ').front();
}

void Sandbox::start(Builder& builder, const Recipe& recipe) {
  snapshot_ = builder.find();
  place_ =
      choose_place(options_.storage, snapshot_ ? snapshot_->bytes() : builder.expected_bytes());
  if (!place_.why_not_tmpfs.empty()) {
    options_.notify("using disk, as there is no usable tmpfs: " + place_.why_not_tmpfs);
  }
  cluster_ = Cluster::prepare(recipe.installation, directory_.emplace(place_.folder).path());

  const std::string password = choose_password(options_);
  bool has_password = false;
  const auto launch = [&](const Snapshot::Notes& notes) {
    has_password = fill_in_password(notes, cluster_, options_, password);
    launch_server();
  };
  fill_data_directory(builder, [&](const Snapshot::Notes& notes) {
    if (!server_ && can_start_early(notes, cluster_, options_.network)) launch(notes);
  });
  const bool started_early = server_.has_value();
  if (!started_early) launch(snapshot_->notes());

  endpoint_ = client_endpoint(*server_, options_, password);
  api_.emplace(cluster_, *server_, *snapshot_, endpoint_);
  if (!has_password) load_libpq();
  sweep_everywhere(options_.storage);
  server_->wait_until_ready();
  if (started_early) restore_catalog_caches(*snapshot_, cluster_);
  if (!has_password) {
    Connection admin = connect_as_admin(*server_, options_.database);
    set_password(admin, options_, password);
  }
  timings_.charge("start");
}

void Sandbox::fill_data_directory(Builder& builder, const Snapshot::Meanwhile& meanwhile) {
  if (snapshot_) {
    restore(*snapshot_, cluster_, meanwhile);
    timings_.charge("copy");
    return;
  }
  auto [notes, cached] = builder.build(cluster_, meanwhile);
  snapshot_ = std::move(cached);
  if (snapshot_) return;
  // The pool needs a snapshot all the same. If the cache failed halfway, a server is running, and
  // its files come and go.
  if (server_) {
    server_->wait_until_ready();
    server_->shut_down();
    server_.reset();
  }
  Fd file = open_file(cluster_.folder / "snapshot", O_RDWR | O_CREAT | O_EXCL);
  snapshot_ = Snapshot::create(cluster_.data(), notes, std::move(file), meanwhile);
  timings_.charge("snapshot");
}

void Sandbox::launch_server() {
  server_.emplace(cluster_,
                  ServerOptions{.network = options_.network,
                                .defaults = default_settings(options_.settings, options_.durable,
                                                             place_.file_system.room),
                                .settings = options_.settings,
                                .remote_superuser = options_.user == superuser_name});
}

Environment Sandbox::variables() const {
  Environment variables = client_variables(endpoint_, options_);
  if (api_) variables["MAYFLY_API"] = api_->url();
  return variables;
}

Environment Sandbox::environment() const {
  return client_environment(cluster_.installation, variables());
}

Settings Sandbox::settings() const {
  Settings settings = options_.settings;
  settings.merge(default_settings(options_.settings, options_.durable, place_.file_system.room));
  return settings;
}

std::optional<std::string> Sandbox::room_advice() const {
  if (server_ && server_->ran_out_of_room()) return room_remedy(place_);
  return std::nullopt;
}

std::optional<std::string> Sandbox::stop() noexcept {
  std::optional<std::string> failure;
  if (server_) {
    if (api_) api_->stop();
    server_->abort();
    remove_databases();
    api_.reset();
    failure = server_->stop();
  }
  server_.reset();
  snapshot_.reset();
  directory_.reset();
  return failure;
}

/// The bulk of the run directory goes while the server stops.
void Sandbox::remove_databases() const {
  std::vector<fs::path> folders;
  for (const auto& parent : {cluster_.data() / "base", slots_folder(cluster_)}) {
    for (const auto& name : list_names(parent)) folders.push_back(parent / name);
  }
  parallel_for(folders.size(), file_threads(), [&](size_t index) { remove_tree(folders[index]); });
}

std::string Sandbox::keep() {
  api_->stop();
  try {
    server_->shut_down();
  } catch (const Error& error) {
    options_.notify(error.what());
  }
  api_.reset();
  server_.reset();
  directory_->keep();

  const fs::path& bin = cluster_.installation.bin;
  std::vector<std::string> start{
      bin / "postgres", "-D", cluster_.data(), "-k", cluster_.sockets(), "-h", ""};
  for (const auto& [name, value] : options_.settings) {
    start.insert(start.end(), {"-c", fmt::format("{}={}", name, value)});
  }
  if (const auto& account = cluster_.account) {
    const std::string id = std::to_string(account->uid);
    start.insert(start.begin(), {"setpriv", "--reuid", id, "--regid", id, "--clear-groups"});
    if (account->passes_closed_folders) {
      start.insert(start.begin() + 1,
                   {"--securebits=+no_setuid_fixup", "--inh-caps=+dac_read_search",
                    "--ambient-caps=+dac_read_search"});
    }
  }
  return fmt::format("kept {}, with the server's log\n  start:  {}\n  open:   {}\n  remove: {}",
                     cluster_.folder.string(), shell_join(start),
                     shell_join({bin / "psql", "-h", cluster_.sockets(), "-U", options_.user, "-d",
                                 options_.database}),
                     shell_join({"rm", "-r", cluster_.folder}));
}

}  // namespace mayfly
