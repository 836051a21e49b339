#include "gateway/gate.hpp"

#include <algorithm>

#include "base/parallel.hpp"

namespace mayfly::gateway {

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

void Gate::run_closed(const std::function<void()>& change) {
  Lock lock(mutex_);
  ++closings_;
  is_closed_ = true;
  const std::vector<Member*> parked = empty_out(lock);
  lock.unlock();
  for (Member* member : parked) member->release();
  try {
    change();
  } catch (...) {
    reopen(parked);
    throw;
  }
  reopen(parked);
}

/// Returns the sessions that are parked.
std::vector<Member*> Gate::empty_out(Lock& lock) {
  // Sessions keep to time_to_finish themselves. This is for one whose backend does not answer.
  const auto deadline = std::chrono::steady_clock::now() + 5 * time_to_finish;
  const auto is_inside = [](const Entry& entry) { return entry.place == Place::inside; };
  const auto needs_packing = [](const Entry& entry) {
    return entry.place == Place::parked && !entry.is_packed;
  };
  for (const Entry& entry : entries_) {
    if (is_inside(entry)) entry.member->wake(false);
  }
  std::vector<Member*> parked;
  for (bool is_late = false;;) {
    const auto next = std::find_if(entries_.begin(), entries_.end(), needs_packing);
    if (next != entries_.end()) {
      next->is_packed = true;
      parked.push_back(next->member);
      lock.unlock();
      parked.back()->pack();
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

void Gate::reopen(const std::vector<Member*>& parked) {
  parallel_for(parked.size(), parked.size() > 2 ? processor_count() : 1,
               [&](size_t index) { parked[index]->unpack(); });
  // Those who wait are let in from here, or a run of resets could keep them out for ever.
  const Lock lock(mutex_);
  for (Entry& entry : entries_) {
    if (entry.place == Place::queued || entry.waits_to_unpark) entry.place = Place::inside;
    entry.is_packed = entry.waits_to_unpark = false;
  }
  is_closed_ = false;
  opened_.notify_all();
}

void Gate::dismiss_all() {
  const Lock lock(mutex_);
  for (const Entry& entry : entries_) entry.member->wake(true);
}

}  // namespace mayfly::gateway
