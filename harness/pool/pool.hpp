#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include "pool/errors.hpp"
#include "pool/source.hpp"

namespace mayfly::pool {

/// The most databases that exist at once.
constexpr size_t most_pool_databases = 400;

class Pool;

/// A source, with the copies of it that are ready.
struct Stock;

/// Owns one of the pool's databases. The destructor gives it back, to be dropped in the background.
class Lease {
 public:
  Lease(Lease&&) noexcept = default;
  Lease& operator=(Lease&&) = delete;
  ~Lease();

  [[nodiscard]] const Instance& instance() const { return instance_; }
  [[nodiscard]] const Source& source() const;
  [[nodiscard]] bool is_of(const Stock& stock) const { return stock_.get() == &stock; }

  /// See Source::rewind().
  bool rewind(const std::string& name, const std::vector<pid_t>& backends) noexcept;

 private:
  friend Pool;
  Lease(Pool& pool, std::shared_ptr<Stock> stock, Instance instance)
      : pool_(&pool), stock_(std::move(stock)), instance_(std::move(instance)) {}

  Pool* pool_;
  std::shared_ptr<Stock> stock_;  ///< Null once moved from.
  Instance instance_;
};

/// Keeps copies of its sources ready, within a share of the storage. *Makers* make new ones, and
/// *cleaners* turn used ones into ready ones. They are separate threads because a drop can hang,
/// and a hand-out must not. It must outlive its leases.
class Pool {
 public:
  using Clock = std::chrono::steady_clock;

  /// What a copy is wanted for. One that replaces a database may exceed the pool's share.
  enum class Purpose { addition, replacement };

  /// `folder` is on the storage that the copies take up.
  explicit Pool(fs::path folder);
  ~Pool() { stop(); }

  /// No copy is made until one is asked for.
  std::shared_ptr<Stock> add(std::unique_ptr<Source> source);

  /// Keeps no more copies ready, and disposes of the source once nobody else holds `stock`.
  void withdraw(Stock& stock);

  /// Waits for a copy. Nothing if there is no room for one, and none is on its way.
  std::optional<Lease> acquire(const std::shared_ptr<Stock>& stock, Purpose purpose);

  /// After acquire() gave nothing, waits a moment for a database to come back. Throws PoolExhausted
  /// once none has for some seconds, counted from when the caller first `asked`.
  void wait_for_room(const Stock& stock, Clock::time_point asked);

  /// Takes over a database that the pool did not make, so as to drop it as `stock` drops its own.
  Lease take_over(const std::shared_ptr<Stock>& stock, const std::string& oid);

  [[nodiscard]] std::uint64_t room() const;

  /// Makes every call give up. The destructor may still wait for the server to stop.
  void stop();

 private:
  friend Lease;
  using Lock = std::unique_lock<std::mutex>;

  struct Used {
    std::shared_ptr<Stock> stock;
    Instance instance;
    bool reuse = true;
    Clock::time_point retry_at;
  };

  void give_back(std::shared_ptr<Stock> stock, Instance instance);
  void make_databases();
  void make(const std::shared_ptr<Stock>& stock, Lock& lock);
  void clean_databases();
  void clean(Used used, Lock& lock);
  bool dispose_of_withdrawn(Lock& lock);
  std::shared_ptr<Stock> stock_to_grow();
  bool retire_surplus();
  void queue_for_cleaning(Used used);
  [[nodiscard]] size_t spare(const Stock& stock) const;
  [[nodiscard]] bool cleaning_progresses(const Stock& stock) const;
  [[nodiscard]] bool can_grow(const Stock& stock, Purpose purpose) const;
  [[nodiscard]] PoolExhausted exhaustion(const Stock& stock) const;

  fs::path folder_;
  std::uint64_t reserve_;  ///< The room that is left to the tests' own data.

  std::mutex mutex_;
  std::condition_variable became_ready_;
  std::condition_variable demand_changed_;
  std::condition_variable became_used_;
  std::list<std::shared_ptr<Stock>> stocks_;  ///< The one that was last asked for first.
  std::deque<Used> used_;
  std::deque<Used> to_retry_;  ///< Their cleaning failed.
  size_t total_ = 0;
  size_t leased_ = 0;
  size_t cleaning_ = 0;  ///< Those in `used_`, and those that a cleaner has taken from it.
  std::uint64_t bytes_being_made_ = 0;
  Clock::time_point last_cleaned_;
  Clock::time_point last_released_ = Clock::now();
  Clock::time_point crowded_until_;  ///< Until then, only the stock last asked for keeps spares.
  bool exhausted_ = false;           ///< A caller has waited in vain since the last release.
  bool stopping_ = false;

  std::vector<std::jthread> threads_;
};

}  // namespace mayfly::pool
