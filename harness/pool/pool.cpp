#include "pool/pool.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "base/strings.hpp"
#include "os/file_system.hpp"
#include "pool/slot.hpp"

namespace mayfly::pool {

struct Stock {
  struct Ready {
    Instance instance;
    Pool::Clock::time_point since;
  };

  std::unique_ptr<Source> source;
  std::deque<Ready> ready;  ///< The oldest first; the newest is handed out.
  size_t leased = 0;
  size_t making = 0;
  size_t recycling = 0;  ///< Used ones that will be ready again.
  size_t waiting = 0;
  size_t waiting_to_replace = 0;
  size_t past_share = 0;   ///< Made beyond the pool's share, and so only for replacements.
  bool is_wanted = false;  ///< It has been asked for, and not withdrawn.
  bool is_withdrawn = false;
  Pool::Clock::duration time_to_make{};
  std::string failure;  ///< Why the last make failed, unless one has succeeded since.
  Pool::Clock::time_point failed_at;
};

namespace {

using namespace std::chrono_literals;

/// How long a caller waits for another to give a database back when no more can be made.
constexpr auto patience = 5s;
/// Cleaning that makes no progress for this long, or for as long as making takes, is not awaited.
constexpr auto shortest_stall = 20ms;
constexpr auto idle_lifetime = 3s;
constexpr auto pause_after_failed_make = 50ms;
constexpr auto pause_after_failed_cleaning = 500ms;
constexpr size_t most_stocks_with_spares = 8;
/// The room that even a copy which may exceed the pool's share must leave.
constexpr std::uint64_t least_reserve = 8 << 20;

}  // namespace

Lease::~Lease() {
  if (stock_) pool_->give_back(std::move(stock_), std::move(instance_));
}

const Source& Lease::source() const {
  return *stock_->source;
}

bool Lease::rewind(const std::string& name, const std::vector<pid_t>& backends) noexcept {
  try {
    return stock_->source->rewind(instance_, name, backends);
  } catch (const std::exception&) {
    return false;  // Replacing the database either works or says what is wrong.
  }
}

Pool::Pool(fs::path folder)
    : folder_(std::move(folder)), reserve_(std::max<std::uint64_t>(room() / 2, 4 << 20)) {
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

std::shared_ptr<Stock> Pool::add(std::unique_ptr<Source> source) {
  const Lock lock(mutex_);
  return stocks_.emplace_back(std::make_shared<Stock>(Stock{std::move(source)}));
}

void Pool::withdraw(Stock& stock) {
  const Lock lock(mutex_);
  stock.is_withdrawn = true;
  stock.is_wanted = false;
  retire_surplus();
  became_used_.notify_one();
}

std::optional<Lease> Pool::acquire(const std::shared_ptr<Stock>& stock, Purpose purpose) {
  Lock lock(mutex_);
  const auto asked = Clock::now();
  const size_t replaces = purpose == Purpose::replacement ? 1 : 0;
  stock->is_wanted = !stock->is_withdrawn;
  stocks_.splice(stocks_.begin(), stocks_, std::find(stocks_.begin(), stocks_.end(), stock));
  const auto out_of_reach = [&] { return replaces != 0 ? 0 : stock->past_share; };
  while (stock->ready.size() <= out_of_reach()) {
    if (stopping_) throw Error("mayfly is stopping");
    if (!stock->failure.empty() && stock->failed_at > asked + time_for_retries)
      throw Error("cannot make a database: {}", stock->failure);
    if (stock->past_share > 0 && can_grow(*stock, Purpose::addition)) {
      stock->past_share = 0;
      continue;
    }
    ++stock->waiting;
    stock->waiting_to_replace += replaces;
    const size_t coming = stock->making + (cleaning_progresses(*stock) ? stock->recycling : 0);
    bool is_coming = stock->ready.size() + coming > out_of_reach() || can_grow(*stock, purpose);
    if (!is_coming) {
      // Other stocks may be about to free some room. Busy ones never finish, hence the limit.
      crowded_until_ = Clock::now() + idle_lifetime;
      is_coming = retire_surplus() || (cleaning_progresses(*stock) && Clock::now() < asked + 1s);
    }
    if (is_coming) {
      demand_changed_.notify_one();
      became_ready_.wait_for(lock, 100ms);
    }
    --stock->waiting;
    stock->waiting_to_replace -= replaces;
    if (!is_coming) return std::nullopt;
  }
  Instance instance = std::move(stock->ready.back().instance);
  stock->ready.pop_back();
  ++stock->leased;
  ++leased_;
  if (stock->ready.size() + stock->recycling < stock->waiting + spare(*stock))
    demand_changed_.notify_one();
  return Lease(*this, stock, std::move(instance));
}

void Pool::wait_for_room(const Stock& stock, Clock::time_point asked) {
  Lock lock(mutex_);
  const auto deadline = std::max(asked, last_released_) + patience + 2 * stock.time_to_make;
  if (exhausted_ || total_ == 0 || Clock::now() > deadline) {
    exhausted_ = true;
    throw exhaustion(stock);
  }
  became_ready_.wait_for(lock, 100ms);
}

Lease Pool::take_over(const std::shared_ptr<Stock>& stock, const std::string& oid) {
  const Lock lock(mutex_);
  ++total_;
  ++leased_;
  ++stock->leased;
  return {*this, stock, {.oid = oid}};
}

std::uint64_t Pool::room() const {
  return file_system_of(folder_).room;
}

void Pool::stop() {
  const Lock lock(mutex_);
  stopping_ = true;
  for (const auto& stock : stocks_) stock->source->cancel();
  for (auto* change : {&became_ready_, &demand_changed_, &became_used_}) change->notify_all();
}

void Pool::give_back(std::shared_ptr<Stock> stock, Instance instance) {
  const Lock lock(mutex_);
  last_released_ = Clock::now();
  exhausted_ = false;
  --leased_;
  --stock->leased;
  const bool reuse = !instance.slot.empty() && !stock->is_withdrawn;
  queue_for_cleaning({std::move(stock), std::move(instance), reuse});
}

void Pool::make_databases() {
  for (Lock lock(mutex_); !stopping_;) {
    if (const auto stock = stock_to_grow()) {
      make(stock, lock);
    } else {
      retire_surplus();
      const bool is_retry_due = std::any_of(stocks_.begin(), stocks_.end(), [](const auto& each) {
        return each->waiting > 0 && !each->failure.empty();
      });
      demand_changed_.wait_for(lock, cleaning_ > 0 || is_retry_due ? shortest_stall : 1000ms);
    }
  }
}

std::shared_ptr<Stock> Pool::stock_to_grow() {
  for (const auto& stock : stocks_) {
    const size_t coming = stock->making + (cleaning_progresses(*stock) ? stock->recycling : 0);
    const size_t at_hand = stock->ready.size() + coming;
    if (at_hand >= stock->waiting + spare(*stock)) continue;
    // After a failure, only a caller who waits is worth another try.
    if (!stock->failure.empty() &&
        (stock->waiting == 0 || Clock::now() < stock->failed_at + pause_after_failed_make)) {
      continue;
    }
    if (can_grow(*stock, Purpose::addition)) return stock;
    if (at_hand < stock->waiting_to_replace && can_grow(*stock, Purpose::replacement)) {
      ++stock->past_share;
      return stock;
    }
  }
  return nullptr;
}

void Pool::make(const std::shared_ptr<Stock>& stock, Lock& lock) {
  ++total_;
  ++stock->making;
  bytes_being_made_ += stock->source->bytes();
  demand_changed_.notify_one();
  lock.unlock();
  const auto started = Clock::now();
  Instance instance;
  std::string failure;
  try {
    stock->source->make(instance);
  } catch (const std::exception& error) {
    failure = error.what();
  }
  lock.lock();
  --stock->making;
  bytes_being_made_ -= stock->source->bytes();
  stock->failure = failure;
  if (failure.empty()) {
    stock->time_to_make = Clock::now() - started;
    stock->ready.push_back({std::move(instance), Clock::now()});
  } else {
    stock->failed_at = Clock::now();
    queue_for_cleaning({stock, std::move(instance), false});
  }
  became_ready_.notify_all();
}

void Pool::clean_databases() {
  for (Lock lock(mutex_); !stopping_;) {
    if (!to_retry_.empty() && to_retry_.front().retry_at <= Clock::now() && used_.empty()) {
      queue_for_cleaning(std::move(to_retry_.front()));
      to_retry_.pop_front();
    }
    if (dispose_of_withdrawn(lock)) continue;
    if (used_.empty()) {
      became_used_.wait_for(lock, pause_after_failed_cleaning);
      continue;
    }
    Used used = std::move(used_.front());
    used_.pop_front();
    clean(std::move(used), lock);
  }
}

void Pool::clean(Used used, Lock& lock) {
  Stock& stock = *used.stock;
  lock.unlock();
  bool failed = false;
  try {
    stock.source->drop(used.instance);
    if (used.reuse) {
      stock.source->make(used.instance);
    } else {
      stock.source->discard(used.instance);
    }
  } catch (const std::exception&) {
    failed = true;
  }
  lock.lock();
  --cleaning_;
  if (used.reuse) --stock.recycling;
  last_cleaned_ = Clock::now();
  if (used.reuse && !failed) {
    stock.ready.push_back({std::move(used.instance), Clock::now()});
  } else {
    if (failed) {
      to_retry_.push_back({std::move(used.stock), std::move(used.instance), false,
                           Clock::now() + pause_after_failed_cleaning});
    } else {
      --total_;
      if (stock.past_share > 0) --stock.past_share;
    }
    demand_changed_.notify_one();
  }
  became_ready_.notify_all();
}

bool Pool::dispose_of_withdrawn(Lock& lock) {
  const auto found = std::find_if(stocks_.begin(), stocks_.end(), [](const auto& stock) {
    return stock->is_withdrawn && stock->ready.empty() && stock.use_count() == 1;
  });
  if (found == stocks_.end()) return false;
  const std::unique_ptr<Source> source = std::move((*found)->source);
  stocks_.erase(found);
  lock.unlock();
  try {
    source->dispose();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it then goes with the server.
  }
  lock.lock();
  return true;
}

/// Returns whether there was any.
bool Pool::retire_surplus() {
  bool found = false;
  for (const auto& stock : stocks_) {
    const size_t wanted = spare(*stock);
    while (stock->waiting == 0 && stock->ready.size() > wanted &&
           (wanted == 0 || Clock::now() > stock->ready.front().since + idle_lifetime)) {
      queue_for_cleaning({stock, std::move(stock->ready.front().instance), false});
      stock->ready.pop_front();
      found = true;
    }
  }
  return found;
}

void Pool::queue_for_cleaning(Used used) {
  if (cleaning_++ == 0) last_cleaned_ = Clock::now();
  if (used.reuse) ++used.stock->recycling;
  used_.push_back(std::move(used));
  became_used_.notify_one();
}

/// How many copies to keep ready beyond those that callers wait for.
size_t Pool::spare(const Stock& stock) const {
  const size_t recent = Clock::now() < crowded_until_ ? 1 : most_stocks_with_spares;
  const auto end = std::next(stocks_.begin(), std::min(recent, stocks_.size()));
  const auto is_this = [&](const auto& each) { return each.get() == &stock; };
  if (!stock.is_wanted || std::none_of(stocks_.begin(), end, is_this)) return 0;
  const std::uint64_t bytes = stock.source->bytes_in_use();
  if (bytes > large_database_bytes && stock.waiting > 0) return 0;
  return bytes > 4 * large_database_bytes ? 1 : std::min<size_t>(2 + stock.leased / 4, 8);
}

bool Pool::cleaning_progresses(const Stock& stock) const {
  // Deferred files make a new copy quick, but its first test then copies them, at about 1 GB/s.
  const auto stall = std::max<Clock::duration>(
      {shortest_stall, stock.time_to_make, std::chrono::nanoseconds(stock.source->bytes_in_use())});
  return cleaning_ > 0 && Clock::now() <= last_cleaned_ + stall;
}

bool Pool::can_grow(const Stock& stock, Purpose purpose) const {
  const bool may_exceed_share = total_ == 0 || purpose == Purpose::replacement;
  if (total_ >= most_pool_databases + (may_exceed_share ? most_stocks_with_spares : 0))
    return false;
  const std::uint64_t kept = may_exceed_share ? std::min(reserve_, least_reserve) : reserve_;
  return room() >= bytes_being_made_ + stock.source->bytes() + kept;
}

PoolExhausted Pool::exhaustion(const Stock& stock) const {
  const std::string needed = format_bytes(stock.source->bytes());
  if (total_ == 0) {
    return PoolExhausted(
        "a copy of the database needs {} and some room to grow, but {} has only {} free. {}",
        needed, folder_.parent_path().string(), format_bytes(room()), more_room_remedy);
  }
  const std::string limit =
      total_ >= most_pool_databases
          ? "that is the limit"
          : fmt::format("the pool takes at most half of the storage, and another needs {}", needed);
  if (const size_t stuck = cleaning_ + to_retry_.size()) {
    return PoolExhausted(
        "{} used databases cannot be dropped, and {}. Look for a client that has stopped reading "
        "its result, or that holds a lock on pg_database",
        stuck, limit);
  }
  return PoolExhausted(
      "{} databases are handed out, and {}. Give each back with DELETE "
      "$MAYFLY_API/databases/NAME, run fewer workers, or choose a storage with more room",
      leased_, limit);
}

}  // namespace mayfly::pool
