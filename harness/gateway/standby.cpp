#include "gateway/standby.hpp"

namespace mayfly::gateway {
namespace {

constexpr size_t most_standby_backends = 4;

/// A backend that no session has taken still counts as a connection, for DROP DATABASE for example.
constexpr std::chrono::seconds standby_lifetime{1};

}  // namespace

Standby::~Standby() {
  const std::lock_guard lock(mutex_);
  is_stopping_ = true;
  changed_.notify_one();
}

std::unique_ptr<Backend> Standby::take(const Startup& startup) {
  const std::lock_guard lock(mutex_);
  if (needed_.size() < most_standby_backends) needed_.push_back(startup);
  auto found = ready_.extract(startup.packet());
  if (!found) return nullptr;
  // An idle backend speaks only to say that it was ended.
  Peer& peer = found.mapped()->peer();
  peer.receive();
  return peer.has_ended() || !peer.input().empty() ? nullptr : std::move(found.mapped());
}

bool Standby::end_backends() {
  const std::scoped_lock lock(copy_mutex_, mutex_);
  return std::exchange(ready_, {}).size() + std::exchange(in_copy_, {}).size() > 0;
}

void Standby::run(const pool::Change& change) {
  const std::lock_guard renaming(copy_mutex_);
  {
    const std::lock_guard lock(mutex_);
    ready_.clear();
  }
  change.run();
  const std::lock_guard lock(mutex_);
  if (!change.copy.empty() && change.copy == copy_) ready_ = std::move(in_copy_);
  in_copy_.clear();
  wanted_ = std::exchange(needed_, {});
  state_ = change.state;
  if (!thread_.joinable() && !(wanted_.empty() && ready_.empty())) {
    thread_ = std::jthread([this] { work(); });
  }
  changed_.notify_one();
}

void Standby::work() {
  for (std::unique_lock lock(mutex_); !is_stopping_;) {
    if (!wanted_.empty()) {
      const std::vector<Startup> sessions = std::exchange(wanted_, {});
      const std::string state = state_;
      lock.unlock();
      try {
        prepare(state, sessions);
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
        // The sessions connect when they need to.
      }
      lock.lock();
    } else if (ready_.empty()) {
      changed_.wait(lock);
    } else if (changed_.wait_for(lock, standby_lifetime) == std::cv_status::timeout) {
      ready_.clear();
    }
  }
}

void Standby::prepare(const std::string& state, const std::vector<Startup>& sessions) {
  const std::optional<std::string> copy = databases_.prepare_reset(database_, state);
  if (!copy) return;
  for (const Startup& startup : sessions) {
    const std::lock_guard connecting(copy_mutex_);
    if (std::exchange(copy_, *copy) != *copy) in_copy_.clear();
    in_copy_.emplace(startup.packet(),
                     std::make_unique<Backend>(socket_, startup.packet_to_reopen(*copy), -1));
  }
}

}  // namespace mayfly::gateway
