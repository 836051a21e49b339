#include "sandbox/sandbox.hpp"

#include <fcntl.h>

#include <algorithm>

#include "base/parallel.hpp"
#include "base/strings.hpp"
#include "postgres/access.hpp"
#include "postgres/tuning.hpp"
#include "probe/gateway.hpp"
#include "snapshot/restore.hpp"

namespace mayfly::sandbox {
namespace {

/// The final snapshot, an earlier one and initdb's may each prove damaged.
constexpr int most_rebuilds = 3;

constexpr std::uint64_t ample_room = 16 << 20;

std::string room_remedy(const Place& place) {
  return fmt::format("{} ({}) is full; {}", place.folder.string(), place.file_system.type,
                     place.storage == Storage::tmpfs
                         ? "enlarge it, name another with --tmpfs-dir, or use --storage disk"
                         : "free some room, or name another folder with --disk-dir");
}

/// Removes what dead runs left in the folders that this run did not take. The one that it took was
/// swept before its room was measured.
void sweep_elsewhere(const StorageOptions& options, const fs::path& taken) {
  std::vector<fs::path> folders = candidate_folders(options, Storage::tmpfs);
  for (const auto& folder : candidate_folders(options, Storage::disk)) {
    if (std::count(folders.begin(), folders.end(), folder) == 0) folders.push_back(folder);
  }
  std::erase(folders, taken);
  for (const auto& folder : folders) sweep_run_directories(folder);
}

}  // namespace

Sandbox::Sandbox(SandboxOptions options) : options_(std::move(options)) {
  const builder::Recipe recipe = builder::make_recipe(options_.spec, options_.run.cache);
  key_ = recipe.key();
  builder::Builder builder(
      recipe, {options_.run.cache, options_.run.notify, options_.run.network.socket_only},
      timings_);
  for (int rebuilds = 0;; stop()) {
    try {
      start(builder, recipe);
      break;
    } catch (const snapshot::DamagedSnapshot& damage) {
      if (++rebuilds > most_rebuilds) throw;
      builder.discard_damaged(damage);
    } catch (const std::exception& error) {
      if (!directory_ || !postgres::is_out_of_room(error)) throw;
      if (options_.run.storage.storage != Storage::automatic || place_.storage == Storage::disk) {
        throw Error("{}\n{}", error.what(), room_remedy(place_));
      }
      options_.run.notify(
          fmt::format("using disk: the fixtures filled {}", place_.folder.string()));
      options_.run.storage.storage = Storage::disk;
    }
  }
  isolation_ = pool::isolation_of(*snapshot_->manifest().seeded);
  cache_use_ = builder.cache_use();
  server_version_ = split(snapshot_->manifest().seeded->server_version, ' ').front();
}

void Sandbox::start(builder::Builder& builder, const builder::Recipe& recipe) {
  snapshot_ = builder.find();
  place_ =
      choose_place(options_.run.storage, snapshot_ ? snapshot_->bytes() : builder.expected_bytes());
  if (!place_.why_not_tmpfs.empty()) {
    options_.run.notify("using disk, as there is no usable tmpfs: " + place_.why_not_tmpfs);
  }
  cluster_ =
      postgres::Cluster::prepare(recipe.installation, directory_.emplace(place_.folder).path());

  const RunOptions& run = options_.run;
  const builder::Login login{options_.spec.user,
                             run.password.empty() ? builder::random_password() : run.password,
                             run.connect_as, run.network.is_local()};

  std::optional<gateway::Entrance> entrance;
  if (run.gateway) entrance.emplace(run.network);
  network_ = entrance ? entrance->server_network : run.network;

  // The server comes up while the databases' files are restored, or after a build packed.
  if (snapshot_) {
    if (!run.full_copy) deferred_.emplace(*snapshot_, cluster_);
    boot_.emplace(cluster_, snapshot_->manifest(), server_options(), login, &*snapshot_);
    if (deferred_ && boot_->is_early()) {
      deferred_->defer_databases();
    } else {
      snapshot::restore_databases(*snapshot_, cluster_);
    }
    timings_.charge(Phase::copy);
  } else {
    const snapshot::Manifest manifest = builder.build(cluster_);
    boot_.emplace(cluster_, manifest, server_options(), login);
    snapshot_ = builder.finish_packing();
    if (!snapshot_) {
      // The cache failed halfway. The pool needs a snapshot all the same, of files that hold still.
      boot_->cancel();
      builder.begin_private_packing(cluster_, manifest);
      boot_.emplace(cluster_, manifest, server_options(), login);
      snapshot_ = builder.finish_packing();
    }
  }
  const postgres::Server& server = boot_->launch();
  endpoint_ = login.endpoint(server, options_.spec.database);
  databases_.emplace(cluster_, server, *snapshot_, deferred_ ? &*deferred_ : nullptr);
  if (entrance) {
    if (!run.network.socket_only) endpoint_.host = run.network.client_host();
    endpoint_.port = entrance->port;
    gateway_.emplace(std::move(*entrance), server, *databases_, allows_remote_superuser());
  }
  api_.emplace(*databases_, endpoint_, options_.spec.extra_variables);
  // No command should run on a server that fails to start.
  const bool is_safe =
      boot_->is_routine() && place_.file_system.room > snapshot_->bytes() + ample_room;
  if (!run.opens_later || !is_safe || !(gateway_ || server.queues_clients())) return open();
  // Once the command runs, it is too late to rebuild a damaged snapshot.
  snapshot::check_catalog_caches(*snapshot_);
}

void Sandbox::open() {
  if (!boot_) return;
  sweep_elsewhere(options_.run.storage, place_.folder);
  if (gateway_) postgres::load_libpq();
  boot_->launch().wait_until_ready();
  if (deferred_) deferred_->prove();
  server_ = boot_->finish(&*snapshot_);
  boot_.reset();
  clients_.emplace(server_->pid());
  server_->admit_clients();
  if (gateway_) gateway_->open();
  api_->serve();
  timings_.charge(Phase::start);
}

postgres::ServerOptions Sandbox::server_options() const {
  std::vector<probe::Preload> preloads = options_.run.preloads;
  if (deferred_) preloads.push_back(deferred_->preload());
  if (options_.run.gateway) std::ranges::move(probe::for_gateway(), std::back_inserter(preloads));
  return {.network = network_,
          .defaults = postgres::default_settings(
              options_.spec.settings, options_.run.durable,
              options_.run.assumed_room.value_or(place_.file_system.room)),
          .settings = options_.spec.settings,
          .remote_superuser = allows_remote_superuser(),
          .must_recover = options_.run.keep_on_failure,
          .preloads = std::move(preloads)};
}

bool Sandbox::allows_remote_superuser() const {
  return options_.spec.user == postgres::superuser_name;
}

Environment Sandbox::variables() const {
  Environment variables = postgres::client_variables(endpoint_, options_.spec.extra_variables);
  if (api_) variables["MAYFLY_API"] = api_->url();
  return variables;
}

Environment Sandbox::environment() const {
  return postgres::client_environment(cluster_.installation, variables());
}

postgres::Settings Sandbox::settings() const {
  postgres::Settings settings = options_.spec.settings;
  settings.merge(server_options().defaults);
  return settings;
}

std::optional<std::string> Sandbox::room_advice() const {
  if (server_ && server_->ran_out_of_room()) return room_remedy(place_);
  return std::nullopt;
}

std::optional<std::string> Sandbox::stop() noexcept {
  std::optional<std::string> failure;
  if (server_) {
    if (databases_) databases_->stop();
    server_->abort();
    remove_bulk();
  }
  stop_serving();
  if (server_) failure = server_->stop();
  boot_.reset();
  if (deferred_ && deferred_->met_damage()) {
    snapshot::Cache(options_.run.cache).discard(key_);
    failure =
        "the cached snapshot is damaged, so the server could not read some of its files; it was "
        "deleted, and the next run rebuilds it";
  }
  server_.reset();
  deferred_.reset();
  snapshot_.reset();
  directory_.reset();
  return failure;
}

/// These wait for their statements, so the server must have been told to stop.
void Sandbox::stop_serving() {
  api_.reset();
  gateway_.reset();
  databases_.reset();
}

/// The bulk of the run directory goes while the server stops.
void Sandbox::remove_bulk() const {
  std::vector<fs::path> folders;
  for (const auto& parent :
       {cluster_.data() / "base", pool::slots_folder(cluster_), cluster_.data()}) {
    for (const auto& name : list_names(parent, std::nothrow)) {
      if (name != "base" && name != "postmaster.pid") folders.push_back(parent / name);
    }
  }
  parallel_for(folders.size(), file_threads(), [&](size_t index) { remove_tree(folders[index]); });
}

std::string Sandbox::keep() {
  databases_->stop();
  try {
    if (deferred_) deferred_->restore_everything();
    server_->shut_down();
  } catch (const Error& error) {
    options_.run.notify(error.what());
  }
  const std::vector<pool::Kept> kept = kept_databases();
  server_->abort();
  stop_serving();
  server_.reset();
  directory_->keep();

  const fs::path& bin = cluster_.installation.bin;
  std::vector<std::string> start{
      bin / "postgres", "-D", cluster_.data(), "-k", cluster_.sockets(), "-h", ""};
  for (const auto& [name, value] : options_.spec.settings) {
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
  if (fs::exists(cluster_.locales())) {
    start.insert(start.begin(), {"env", "LOCPATH=" + cluster_.locales().string()});
  }
  const auto open = [&](const std::string& database) {
    return shell_join(
        {bin / "psql", "-h", cluster_.sockets(), "-U", options_.spec.user, "-d", database});
  };
  std::string text =
      fmt::format("kept {}, with the server's log\n  start:  {}\n  open:   {}\n",
                  cluster_.folder.string(), shell_join(start), open(options_.spec.database));
  for (const auto& database : kept) {
    text += fmt::format("  failed: {}: {}\n", database.label, open(database.name));
  }
  return text + "  remove: " + shell_join({"rm", "-r", cluster_.folder});
}

}  // namespace mayfly::sandbox
