#include "os/change_log.hpp"

#include <sys/inotify.h>

#include <array>

namespace mayfly::inline os {

void ChangeLog::begin(const fs::path& folder) {
  const std::lock_guard lock(mutex_);
  if (!events_) events_ = Fd(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  // A full queue would drop this folder's events with no new mark of the overflow.
  read_events();
  const int watch = inotify_add_watch(events_.get(), folder.c_str(),
                                      IN_MODIFY | IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MOVE |
                                          IN_DELETE_SELF | IN_MOVE_SELF | IN_DONT_FOLLOW);
  if (watch < 0) return;
  watches_[folder] = watch;
  changed_[watch] = {};
}

std::optional<std::set<std::string>> ChangeLog::end(const fs::path& folder) {
  const std::lock_guard lock(mutex_);
  const auto watch = watches_.extract(folder);
  if (!watch) return std::nullopt;
  read_events();
  inotify_rm_watch(events_.get(), watch.mapped());
  auto record = changed_.extract(watch.mapped());
  if (!record) return std::nullopt;
  return std::move(record.mapped());
}

void ChangeLog::read_events() {
  alignas(inotify_event) std::array<char, 16384> buffer;
  for (ssize_t size = 0; (size = read(events_.get(), buffer.data(), buffer.size())) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const auto* event = reinterpret_cast<const inotify_event*>(buffer.data() + at);
      at += static_cast<ssize_t>(sizeof *event + event->len);
      if ((event->mask & IN_Q_OVERFLOW) != 0) changed_.clear();
      const auto record = changed_.find(event->wd);
      if (record == changed_.end()) continue;
      if (event->len == 0) {
        changed_.erase(record);  // Something happened to the folder itself.
      } else {
        record->second.emplace(event->name);
      }
    }
  }
}

}  // namespace mayfly::inline os
