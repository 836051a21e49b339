#include "results/advice.hpp"

#include <algorithm>

namespace mayfly::results {
namespace {

constexpr double least_useful_share = 0.02;
constexpr double least_useful_seconds = 0.02;

}  // namespace

std::optional<double> ram_saves_at_most(const Profile& profile) {
  const Trial& trial = profile.trial;
  if (!trial.storage || profile.setup.in_ram) return std::nullopt;
  return std::min(trial.storage->busy_seconds, trial.run);
}

std::optional<double> durability_saves_at_most(const Profile& profile) {
  const auto& storage = profile.trial.storage;
  if (!storage || !profile.setup.durable) return std::nullopt;
  // Without durability the log also gets fewer bytes: no full pages, and no segments of zeros.
  return std::min({storage->sync_seconds + storage->wal_write_seconds, storage->busy_seconds,
                   profile.trial.run});
}

std::vector<Advice> advise(const Profile& profile) {
  std::vector<Advice> advice;
  if (const auto& database = profile.database) {
    // Parallel sessions can add up to more than the time that the suite waited for them.
    const auto waited = [&](Work work) {
      return std::min(database->of(work).seconds, database->busy_seconds);
    };
    advice = {
        {Remedy::reset, waited(Work::truncate), "SELECT mayfly_reset();"},
        {Remedy::named_databases, waited(Work::create_database),
         profile.database_name + "__ANYTHING"},
        {Remedy::cached_migrations,
         std::min(waited(Work::ddl) + database->ddl_pause_seconds, profile.trial.run),
         "fixtures: [{command: YOUR_MIGRATIONS}]"},
        {Remedy::fewer_connections, database->connections() > 10 ? waited(Work::connect) : 0}};
  }
  advice.push_back({Remedy::tmpfs, ram_saves_at_most(profile).value_or(0), "storage: tmpfs"});
  advice.push_back(
      {Remedy::no_durability, durability_saves_at_most(profile).value_or(0), "durable: false"});

  const double least = std::max(least_useful_seconds, least_useful_share * profile.trial.run);
  std::erase_if(advice, [&](const Advice& one) { return one.saves_at_most < least; });
  std::stable_sort(advice.begin(), advice.end(), [](const Advice& one, const Advice& other) {
    return one.saves_at_most > other.saves_at_most;
  });
  return advice;
}

}  // namespace mayfly::results
