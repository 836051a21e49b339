#include "pool/pool.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "base/strings.hpp"

namespace mayfly::pool {
namespace {

using namespace std::chrono_literals;

/// How long a caller waits for another to give a database back when no more can be made.
constexpr auto patience = 5s;
/// Cleaning that makes no progress for this long, or for as long as making takes, is not awaited.
constexpr auto shortest_stall = 20ms;
constexpr auto idle_lifetime = 3s;
constexpr auto retry_interval = 500ms;
constexpr size_t drops_between_vacuums = 200;

}  // namespace

Pool::Pool(Source& source)
    : source_(source),
      reserve_(std::max<std::uint64_t>(source.room() / 2, 4 << 20)),
      closer_(source.catalog()) {
  try {
    for (size_t i = 0; i < std::clamp<size_t>(processor_count() / 2, 2, 4); ++i) {
      threads_.emplace_back([this] { make_databases(); });
      threads_.emplace_back([this] { clean_databases(); });
    }
  } catch (...) {
    stop();
    throw;
  }
}

std::string Pool::acquire() {
  Lock lock(mutex_);
  const auto asked = Clock::now();
  failure_.clear();
  while (ready_.empty()) {
    if (stopping_) throw Error("mayfly is stopping");
    if (!failure_.empty()) throw Error("cannot make a database: {}", failure_);
    const auto deadline = std::max(asked, last_released_) + patience + 2 * time_to_make_;
    if (making_ + coming_back() == 0 && !can_grow() &&
        (exhausted_ || total_ == 0 || Clock::now() > deadline)) {
      exhausted_ = true;
      throw exhaustion();
    }
    ++waiting_;
    demand_changed_.notify_one();
    became_ready_.wait_for(lock, 100ms);
    --waiting_;
  }
  Instance instance = std::move(ready_.back().instance);
  ready_.pop_back();
  std::string name = instance.name;
  leased_.emplace(name, std::move(instance));
  demand_changed_.notify_one();
  return name;
}

bool Pool::release(const std::string& name) {
  Lock lock(mutex_);
  auto lease = leased_.extract(name);
  if (!lease) return false;
  if (stopping_) return true;
  last_released_ = Clock::now();
  exhausted_ = false;
  ++cleaning_;
  lock.unlock();
  try {
    const std::lock_guard closing(closer_mutex_);
    closer_.close(lease.mapped().oid);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a cleaner tries again, and harder.
  }
  lock.lock();
  --cleaning_;
  queue_for_cleaning({std::move(lease.mapped())});
  return true;
}

void Pool::stop() {
  const Lock lock(mutex_);
  stopping_ = true;
  source_.cancel();
  for (auto* change : {&became_ready_, &demand_changed_, &became_used_}) change->notify_all();
}

void Pool::make_databases() {
  Catalog catalog = source_.catalog();
  for (Lock lock(mutex_); !stopping_;) {
    const size_t coming = making_ + (source_.recycles() ? coming_back() : 0);
    if (ready_.size() + coming >= waiting_ + spare() || !failure_.empty() || !can_grow()) {
      retire_idle();
      demand_changed_.wait_for(lock, used_.size() + cleaning_ > 0 ? shortest_stall : 1000ms);
      continue;
    }
    ++total_;
    ++making_;
    demand_changed_.notify_one();
    lock.unlock();
    const auto started = Clock::now();
    Instance instance;
    std::string failure;
    try {
      source_.fill(catalog, instance);
    } catch (const std::exception& error) {
      failure = error.what();
    }
    lock.lock();
    --making_;
    if (failure.empty()) {
      time_to_make_ = Clock::now() - started;
      add_ready(std::move(instance));
    } else {
      failure_ = failure;
      became_ready_.notify_all();
      queue_for_cleaning({.instance = std::move(instance), .reuse = false});
    }
  }
}

void Pool::clean_databases() {
  Catalog catalog = source_.catalog();
  for (Lock lock(mutex_); !stopping_;) {
    const bool retry_is_due = !stubborn_.empty() && stubborn_.front().time <= Clock::now();
    auto& queue = used_.empty() && retry_is_due ? stubborn_ : used_;
    if (queue.empty()) {
      became_used_.wait_for(lock, retry_interval);
      continue;
    }
    Queued used = std::move(queue.front());
    queue.pop_front();
    clean(catalog, std::move(used), lock);
  }
}

void Pool::clean(Catalog& catalog, Queued used, Lock& lock) {
  ++cleaning_;
  const bool vacuum_is_due = ++cleaned_ % drops_between_vacuums == 0;
  const bool reuse = used.reuse && source_.recycles();
  lock.unlock();
  bool failed = false;
  try {
    source_.empty(catalog, used.instance);
    if (vacuum_is_due) catalog.vacuum();
    if (reuse) {
      source_.fill(catalog, used.instance);
    } else {
      source_.discard(used.instance);
    }
  } catch (const std::exception&) {
    failed = true;
  }
  lock.lock();
  --cleaning_;
  last_cleaned_ = Clock::now();
  if (failed) {
    stubborn_.push_back({std::move(used.instance), Clock::now() + retry_interval, false});
  } else if (reuse) {
    add_ready(std::move(used.instance));
    return;
  } else {
    --total_;
  }
  demand_changed_.notify_one();
}

void Pool::retire_idle() {
  while (ready_.size() > spare() && Clock::now() > ready_.front().time + idle_lifetime) {
    queue_for_cleaning({.instance = std::move(ready_.front().instance), .reuse = false});
    ready_.pop_front();
  }
}

void Pool::queue_for_cleaning(Queued used) {
  if (used_.size() + cleaning_ == 0) last_cleaned_ = Clock::now();
  used_.push_back(std::move(used));
  became_used_.notify_one();
}

void Pool::add_ready(Instance instance) {
  ready_.push_back({std::move(instance), Clock::now()});
  became_ready_.notify_one();
}

size_t Pool::spare() const {
  if (source_.bytes() > large_database_bytes && waiting_ > 0) return 0;
  return source_.bytes() > 4 * large_database_bytes ? 1
                                                    : std::min<size_t>(2 + leased_.size() / 4, 8);
}

size_t Pool::coming_back() const {
  const auto stall = std::max<Clock::duration>(shortest_stall, time_to_make_);
  return Clock::now() > last_cleaned_ + stall ? 0 : used_.size() + cleaning_;
}

bool Pool::can_grow() const {
  if (total_ >= most_pool_databases) return false;
  // The first database may take more than the pool's share.
  const std::uint64_t kept = total_ == 0 ? std::min<std::uint64_t>(reserve_, 8 << 20) : reserve_;
  return source_.room() >= (making_ + 1) * source_.bytes() + kept;
}

PoolExhausted Pool::exhaustion() const {
  const std::string limit =
      total_ >= most_pool_databases
          ? "that is the limit"
          : fmt::format("the pool takes at most half of the storage, and another needs {}",
                        format_bytes(source_.bytes()));
  if (total_ > leased_.size()) {
    return PoolExhausted(
        "{} used databases cannot be dropped, and {}. Look for a client that has stopped reading "
        "its result, or that holds a lock on pg_database",
        total_ - leased_.size(), limit);
  }
  return PoolExhausted(
      "{} databases are handed out, and {}. Give each back with DELETE "
      "$MAYFLY_API/databases/NAME, run fewer workers, or choose a storage with more room",
      leased_.size(), limit);
}

}  // namespace mayfly::pool
