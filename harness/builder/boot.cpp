#include "builder/boot.hpp"

#include "builder/own_address.hpp"
#include "postgres/access.hpp"
#include "snapshot/restore.hpp"

namespace mayfly::builder {

Boot::Boot(postgres::Cluster cluster, const snapshot::Manifest& manifest,
           postgres::ServerOptions options, Login login, const snapshot::Snapshot* source)
    : cluster_(std::move(cluster)),
      seeded_(manifest.seeded),
      options_(std::move(options)),
      login_(std::move(login)),
      is_early_(seeded_ && seeded_->is_idle &&
                cluster_.installation.major <= postgres::newest_tested_major &&
                (options_.network.port == 0 || options_.network.socket_only)) {
  // Whether there are locales must be known at the launch.
  options_.is_held = is_early_ && source != nullptr &&
                     source->files_under(cluster_.locales().filename().string() + "/").empty();
  if (options_.is_held) server_ = std::make_unique<postgres::Server>(cluster_, options_);
  if (source != nullptr) snapshot::restore_shared_files(*source, cluster_);
  if (options_.is_held) {
    fill_in();
    server_->release();
  } else if (is_early_) {
    launch();
  }
}

postgres::Server& Boot::launch() {
  if (server_) {
    server_->confirm_hold();
  } else {
    fill_in();
    server_ = std::make_unique<postgres::Server>(cluster_, options_);
  }
  return *server_;
}

void Boot::fill_in() {
  has_password_ = seeded_ && seeded_->blank_password &&
                  fill_in_password(*seeded_->blank_password, cluster_, login_);
}

std::unique_ptr<postgres::Server> Boot::finish(const snapshot::Snapshot* source) {
  launch();
  // Before the first seeding there is no user yet to have a password.
  const bool sets_password = seeded_ && !has_password_;
  const bool may_have_jobs = seeded_ && !seeded_->is_idle;
  if (sets_password || may_have_jobs) postgres::load_libpq();
  server_->wait_until_ready();
  if (is_early_ && source != nullptr) snapshot::restore_catalog_caches(*source, cluster_);
  if (sets_password || may_have_jobs) {
    postgres::Connection admin =
        postgres::connect_as_admin(*server_, seeded_->databases.front().name);
    if (sets_password) set_password(admin, login_);
    if (may_have_jobs) resume_jobs(admin, *server_);
  }
  return std::move(server_);
}

void Boot::cancel() {
  if (!server_) return;
  server_->wait_until_ready();
  server_->shut_down();
  server_.reset();
}

}  // namespace mayfly::builder
