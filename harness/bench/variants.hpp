#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "postgres/server.hpp"
#include "results/result.hpp"

namespace mayfly::bench {

/// "disk-durable", "tmpfs" and their kin. Throws an Error for another name.
results::Setup parse_setup(const std::string& name);

/// What an experiment varies. An empty list is not varied.
struct Axes {
  std::vector<results::Setup> setups;
  std::vector<std::uint64_t> sequence_caches;
  std::string setting;
  std::vector<std::string> values;  ///< Of the setting.
};

/// One variant, before it is measured.
struct VariantPlan {
  std::string name;     ///< "tmpfs", "cache=100", "disk work_mem=4MB"; "tmpfs (2)" for a repeat.
  std::string repeats;  ///< The name of the earlier plan that it equals, if any.
  std::optional<results::Setup> setup;
  std::optional<std::uint64_t> sequence_cache;
  postgres::Settings settings;

  [[nodiscard]] bool is_setup_alone() const {
    return setup && !sequence_cache && settings.empty() && repeats.empty();
  }
};

/// Every combination, so a single plan named "server" if nothing is varied.
std::vector<VariantPlan> plan_variants(const Axes& axes);

}  // namespace mayfly::bench
