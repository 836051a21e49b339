#include "gateway/directory.hpp"

#include "os/poll_until.hpp"

namespace mayfly::gateway {

std::unique_ptr<Backend> Directory::connect(std::string_view startup_packet, int owner,
                                            bool replaces) {
  constexpr Seconds time_for_backends_to_end{1};
  for (const Stopwatch waited;; std::this_thread::sleep_for(polling_pause(waited))) {
    try {
      return std::make_unique<Backend>(socket_, startup_packet, owner);
    } catch (const BackendEnded& refusal) {
      if (!replaces || refusal.fields().at('C') != "53300" ||
          waited.seconds() > time_for_backends_to_end.count()) {
        throw;
      }
    }
  }
}

std::shared_ptr<Gate> Directory::gate(const std::string& name) {
  const std::lock_guard lock(mutex_);
  if (auto found = in_use_[name].lock()) return found;
  std::erase_if(in_use_, [](const auto& entry) { return entry.second.expired(); });
  auto made = std::make_shared<Gate>();
  in_use_[name] = made;
  return made;
}

void Directory::carry_sessions(const std::string& name, const pool::Change& change) {
  gate(name)->run_closed(change);
}

void Directory::end_sessions(const std::string& name) {
  gate(name)->dismiss_all();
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
