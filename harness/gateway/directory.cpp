#include "gateway/directory.hpp"

namespace mayfly::gateway {

std::unique_ptr<Backend> Directory::connect(std::string_view startup_packet, int owner,
                                            bool replaces) {
  constexpr Seconds time_for_backends_to_end{1};
  bool may_get_room = replaces;
  for (const Stopwatch waited;; std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
    try {
      return std::make_unique<Backend>(socket_, startup_packet, owner);
    } catch (const BackendEnded& refusal) {
      if (refusal.fields().at('C') != "53300") throw;
      may_get_room |= end_standby_backends();
      if (!may_get_room || waited.seconds() > time_for_backends_to_end.count()) throw;
    }
  }
}

/// Returns whether there were any.
bool Directory::end_standby_backends() {
  std::unique_lock lock(mutex_);
  const auto all = in_use_;
  lock.unlock();
  bool found = false;
  for (const auto& entry : all) {
    if (const auto each = entry.second.lock()) found |= each->standby.end_backends();
  }
  return found;
}

std::shared_ptr<Database> Directory::database(const std::string& name) {
  const std::lock_guard lock(mutex_);
  if (auto found = in_use_[name].lock()) return found;
  std::erase_if(in_use_, [](const auto& entry) { return entry.second.expired(); });
  auto made = std::make_shared<Database>(databases_, socket_, name);
  in_use_[name] = made;
  return made;
}

std::shared_ptr<Database> Directory::find(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto found = in_use_.find(name);
  return found == in_use_.end() ? nullptr : found->second.lock();
}

void Directory::carry_sessions(const std::string& name, const pool::Change& change) {
  const auto changed = database(name);
  changed->gate.run_closed([&] { changed->standby.run(change); });
}

void Directory::end_sessions(const std::string& name) {
  if (const auto found = find(name)) found->gate.dismiss_all();
}

bool Directory::has_sessions(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto found = in_use_.find(name);
  return found != in_use_.end() && !found->second.expired();
}

void Directory::route_cancels(const std::string& client_key, const std::string& backend_key) {
  const std::lock_guard lock(mutex_);
  if (backend_key.empty()) {
    cancel_routes_.erase(client_key);
  } else {
    cancel_routes_[client_key] = backend_key;
  }
}

void Directory::cancel(const std::string& client_key) {
  std::unique_lock lock(mutex_);
  const auto found = cancel_routes_.find(client_key);
  if (found == cancel_routes_.end()) return;
  const std::string key = found->second;
  lock.unlock();
  send_cancel(socket_, key);
}

}  // namespace mayfly::gateway
