#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>

#include "pool/databases.hpp"

namespace mayfly::gateway {

/// How long a statement or transaction that is under way may hold up a reset.
constexpr std::chrono::milliseconds time_to_finish{2000};

/// A session, as its gate sees it.
class Member {
 public:
  virtual ~Member() = default;

  /// Tells its thread to look at the gate. With `for_good`, the session is to end.
  virtual void wake(bool for_good) = 0;

  /// Ends a session that does not react.
  virtual void disconnect() = 0;

  // The thread that resets calls these in turn, for a session that is parked.

  /// Ends its transaction, so that no other session waits for its locks.
  virtual void end_transaction() noexcept = 0;

  // Where a rewind is tried:

  /// Asks its backend to forget the database.
  virtual void begin_forgetting() noexcept = 0;
  /// The backend's process id once it has, or 0 if it cannot.
  virtual pid_t finish_forgetting() noexcept = 0;
  /// After a rewind: begins its transaction again.
  virtual void resume() noexcept = 0;

  // Where none is, or it was not done:

  /// Reads its state from the backend.
  virtual void pack() noexcept = 0;
  /// Closes its backend, now that no other session can take its advisory locks.
  virtual void release() noexcept = 0;
  /// Gets a new backend, unless that can wait until the client next sends something.
  virtual void unpack() noexcept = 0;
};

/// Keeps the sessions of one database out of it while it is reset or saved.
class Gate {
  enum class Place {
    outside,  ///< It has no backend.
    queued,   ///< It waits for the gate to open.
    inside,   ///< It has a backend, or is getting one.
    parked    ///< It has left its backend to the thread that resets.
  };

  struct Entry {
    Member* member;
    Place place = Place::outside;
    bool is_seen = false;
    bool waits_to_unpark = false;
  };

 public:
  /// One session's place. Only that session's thread uses it.
  class Seat {
   public:
    Seat(Gate& gate, Member& member);
    ~Seat();
    Seat(const Seat&) = delete;
    Seat& operator=(const Seat&) = delete;

    /// Waits until the gate is open.
    void enter();
    void leave();

    /// From inside. Until unpark() returns, the session's thread must not touch the session.
    void park();
    /// Waits until the gate is open. The session is then inside.
    void unpark();

    /// Sessions that are inside must leave or park.
    [[nodiscard]] bool is_gate_closed() const { return gate_.is_closed_; }
    /// How often the gate has closed.
    [[nodiscard]] size_t closings() const { return gate_.closings_; }

   private:
    void move_to(Place place);

    Gate& gate_;
    std::list<Entry>::iterator entry_;
  };

  /// Runs `change` while no session is inside. One call at a time.
  void run_closed(const pool::Change& change);

  /// Ends every session.
  void dismiss_all();

 private:
  using Lock = std::unique_lock<std::mutex>;

  std::vector<Member*> empty_out(Lock& lock);
  void reopen();

  std::mutex mutex_;
  std::condition_variable moved_;
  std::condition_variable opened_;
  std::list<Entry> entries_;
  std::atomic<bool> is_closed_ = false;
  std::atomic<size_t> closings_ = 0;
};

}  // namespace mayfly::gateway
