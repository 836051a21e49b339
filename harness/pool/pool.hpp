#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "pool/source.hpp"

namespace mayfly::pool {

/// The most databases that exist at once.
constexpr size_t most_pool_databases = 400;

/// There is no room for another database, and none is coming back.
class PoolExhausted : public Error {
 public:
  using Error::Error;
};

/// Hands out fresh databases. *Makers* keep a few ready, and *cleaners* turn used ones into ready
/// ones. They are separate threads because a drop can hang, and a hand-out must not.
class Pool {
 public:
  explicit Pool(Source& source);
  ~Pool() { stop(); }

  /// The name of a database that is the caller's until release().
  std::string acquire();

  /// Ends its connections and queues it for cleaning. False if it is not handed out.
  bool release(const std::string& name);

  /// Makes every call give up. The destructor may still wait for the server to stop.
  void stop();

 private:
  using Clock = std::chrono::steady_clock;
  using Lock = std::unique_lock<std::mutex>;

  struct Queued {
    Instance instance;
    Clock::time_point time;  ///< Since when it is ready, or when to try cleaning it again.
    bool reuse = true;
  };

  void make_databases();
  void clean_databases();
  void clean(Catalog& catalog, Queued used, Lock& lock);
  void retire_idle();
  void queue_for_cleaning(Queued used);
  void add_ready(Instance instance);
  [[nodiscard]] size_t spare() const;
  [[nodiscard]] size_t coming_back() const;
  [[nodiscard]] bool can_grow() const;
  [[nodiscard]] PoolExhausted exhaustion() const;

  Source& source_;
  std::uint64_t reserve_;  ///< The room that is left to the tests' own data.

  std::mutex mutex_;
  std::condition_variable became_ready_;
  std::condition_variable demand_changed_;
  std::condition_variable became_used_;
  std::deque<Queued> ready_;  ///< The oldest first; the newest is handed out.
  std::map<std::string, Instance> leased_;
  std::deque<Queued> used_;
  std::deque<Queued> stubborn_;  ///< Their cleaning failed.
  size_t total_ = 0;
  size_t waiting_ = 0;
  size_t making_ = 0;
  size_t cleaning_ = 0;
  size_t cleaned_ = 0;
  Clock::duration time_to_make_{};
  Clock::time_point last_cleaned_;
  Clock::time_point last_released_ = Clock::now();
  std::string failure_;  ///< Why the last make failed, until a caller has been told.
  bool exhausted_ = false;
  bool stopping_ = false;

  std::mutex closer_mutex_;
  Catalog closer_;
  std::vector<std::jthread> threads_;
};

}  // namespace mayfly::pool
