#include "bench/variants.hpp"

#include "base/error.hpp"
#include "base/strings.hpp"

namespace mayfly::bench {
namespace {

constexpr size_t most_variants = 32;

/// `apply` puts a value into a plan, and returns its name.
template <typename Value, typename Apply>
void cross(std::vector<VariantPlan>& plans, const std::vector<Value>& values, const Apply& apply) {
  if (values.empty()) return;
  if (plans.size() * values.size() > most_variants) {
    throw Error("that makes over {} variants; list fewer values", most_variants);
  }
  std::vector<VariantPlan> crossed;
  for (const auto& earlier : plans) {
    for (const auto& value : values) {
      VariantPlan& plan = crossed.emplace_back(earlier);
      const std::string name = apply(plan, value);
      plan.name += (plan.name.empty() ? "" : " ") + name;
    }
  }
  plans = std::move(crossed);
}

}  // namespace

results::Setup parse_setup(const std::string& name) {
  if (const auto setup = results::setup_named(to_lower(name))) return *setup;
  throw Error("'{}' is none of disk-durable, tmpfs-durable, disk, tmpfs", name);
}

std::vector<VariantPlan> plan_variants(const Axes& axes) {
  std::vector<VariantPlan> plans(1);
  cross(plans, axes.setups, [](VariantPlan& plan, const results::Setup& setup) {
    return plan.setup.emplace(setup).name();
  });
  cross(plans, axes.sequence_caches, [](VariantPlan& plan, std::uint64_t cache) {
    return fmt::format("cache={}", plan.sequence_cache.emplace(cache));
  });
  cross(plans, axes.values, [&](VariantPlan& plan, const std::string& value) {
    return fmt::format("{}={}", axes.setting, plan.settings[axes.setting] = value);
  });
  std::map<std::string, int> uses;
  for (auto& plan : plans) {
    if (plan.name.empty()) plan.name = "server";
    if (const int use = ++uses[plan.name]; use > 1) {
      plan.repeats = plan.name;
      plan.name += fmt::format(" ({})", use);
    }
  }
  return plans;
}

}  // namespace mayfly::bench
