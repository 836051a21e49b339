#include "pool/databases.hpp"

#include "pool/holdings.hpp"

namespace mayfly::pool {

Databases::Databases(const postgres::Cluster& cluster, const postgres::Server& server,
                     const snapshot::Snapshot& snapshot, snapshot::DeferredFiles* deferred)
    : cluster_(cluster), server_(server), snapshot_(snapshot), deferred_(deferred) {}

Databases::~Databases() {
  stop();
}

std::string Databases::lease(const std::string& database, const std::string& state) {
  return holdings().lease(database, state);
}

std::optional<Kept> Databases::release(const std::string& name, const std::string& keep_as) {
  return holdings().release(name, keep_as);
}

void Databases::open(const std::string& name) {
  if (!seeded_of_named(*snapshot_.manifest().seeded, name).empty()) holdings().open(name);
}

std::optional<Kept> Databases::reset(const std::string& name, const std::string& state,
                                     const std::string& keep_as) {
  return holdings().reset(name, state, keep_as);
}

void Databases::save(const std::string& name, const std::string& state) {
  holdings().save(name, state);
}

std::vector<Kept> Databases::kept() const {
  const std::lock_guard lock(mutex_);
  return holdings_ ? holdings_->kept() : std::vector<Kept>();
}

void Databases::stop() {
  const std::lock_guard lock(mutex_);
  stopped_ = true;
  if (holdings_) holdings_->stop();
}

Holdings& Databases::holdings() {
  const std::lock_guard lock(mutex_);
  if (stopped_) throw Error("mayfly is stopping");
  if (!holdings_) {
    auto* deferred = deferred_ != nullptr && deferred_->is_proven() ? deferred_ : nullptr;
    holdings_ = std::make_unique<Holdings>(cluster_, server_, snapshot_, deferred, frontend_);
  }
  return *holdings_;
}

}  // namespace mayfly::pool
