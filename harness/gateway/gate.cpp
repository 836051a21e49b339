#include "gateway/gate.hpp"

#include <algorithm>

#include "base/parallel.hpp"

namespace mayfly::gateway {
namespace {

void for_each_member(const std::vector<Member*>& members, void (Member::*step)() noexcept) {
  parallel_for(members.size(), members.size() > 2 ? processor_count() : 1,
               [&](size_t index) { (members[index]->*step)(); });
}

bool try_rewind(const pool::Change& change, const std::vector<Member*>& parked) {
  if (!change.rewind) return false;
  for (Member* member : parked) member->begin_forgetting();
  std::vector<pid_t> backends;
  backends.reserve(parked.size());
  for (Member* member : parked) backends.push_back(member->finish_forgetting());
  if (std::ranges::count(backends, 0) > 0 || !change.rewind(backends)) return false;
  for (Member* member : parked) member->resume();
  return true;
}

void replace_backends(const pool::Change& change, const std::vector<Member*>& parked) {
  for_each_member(parked, &Member::pack);
  for (Member* member : parked) member->release();
  try {
    change.run();
  } catch (...) {
    for_each_member(parked, &Member::unpack);
    throw;
  }
  for_each_member(parked, &Member::unpack);
}

}  // namespace

Gate::Seat::Seat(Gate& gate, Member& member) : gate_(gate) {
  const Lock lock(gate_.mutex_);
  entry_ = gate_.entries_.insert(gate_.entries_.end(), {&member});
}

Gate::Seat::~Seat() {
  const Lock lock(gate_.mutex_);
  gate_.entries_.erase(entry_);
  gate_.moved_.notify_one();
}

void Gate::Seat::enter() {
  Lock lock(gate_.mutex_);
  entry_->place = gate_.is_closed_ ? Place::queued : Place::inside;
  gate_.opened_.wait(lock, [&] { return entry_->place == Place::inside; });
}

void Gate::Seat::leave() {
  move_to(Place::outside);
}

void Gate::Seat::park() {
  move_to(Place::parked);
}

void Gate::Seat::unpark() {
  Lock lock(gate_.mutex_);
  entry_->waits_to_unpark = gate_.is_closed_;
  gate_.opened_.wait(lock, [&] { return !entry_->waits_to_unpark; });
  entry_->place = Place::inside;
}

void Gate::Seat::move_to(Place place) {
  const Lock lock(gate_.mutex_);
  entry_->place = place;
  gate_.moved_.notify_one();
}

void Gate::run_closed(const pool::Change& change) {
  Lock lock(mutex_);
  ++closings_;
  is_closed_ = true;
  const std::vector<Member*> parked = empty_out(lock);
  lock.unlock();
  try {
    if (!try_rewind(change, parked)) replace_backends(change, parked);
  } catch (...) {
    reopen();
    throw;
  }
  reopen();
}

/// Returns the sessions that are parked.
std::vector<Member*> Gate::empty_out(Lock& lock) {
  // Sessions keep to time_to_finish themselves. This is for one whose backend does not answer.
  const auto deadline = std::chrono::steady_clock::now() + 5 * time_to_finish;
  const auto is_inside = [](const Entry& entry) { return entry.place == Place::inside; };
  const auto is_newly_parked = [](const Entry& entry) {
    return entry.place == Place::parked && !entry.is_seen;
  };
  for (const Entry& entry : entries_) {
    if (is_inside(entry)) entry.member->wake(false);
  }
  std::vector<Member*> parked;
  for (bool is_late = false;;) {
    const auto next = std::find_if(entries_.begin(), entries_.end(), is_newly_parked);
    if (next != entries_.end()) {
      next->is_seen = true;
      parked.push_back(next->member);
      lock.unlock();
      parked.back()->end_transaction();
      lock.lock();
    } else if (std::none_of(entries_.begin(), entries_.end(), is_inside)) {
      return parked;
    } else if (is_late) {
      moved_.wait(lock);
    } else if (moved_.wait_until(lock, deadline) == std::cv_status::timeout) {
      is_late = true;
      for (const Entry& entry : entries_) {
        if (is_inside(entry)) entry.member->disconnect();
      }
    }
  }
}

void Gate::reopen() {
  // Those who wait are let in from here, or a run of resets could keep them out for ever.
  const Lock lock(mutex_);
  for (Entry& entry : entries_) {
    if (entry.place == Place::queued || entry.waits_to_unpark) entry.place = Place::inside;
    entry.is_seen = entry.waits_to_unpark = false;
  }
  is_closed_ = false;
  opened_.notify_all();
}

void Gate::dismiss_all() {
  const Lock lock(mutex_);
  for (const Entry& entry : entries_) entry.member->wake(true);
}

}  // namespace mayfly::gateway
