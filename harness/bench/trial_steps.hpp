#pragma once

#include <functional>

#include "bench/variants.hpp"
#include "bench/workload.hpp"

// What both kinds of Host do alike.

namespace mayfly::bench {

/// Starts a Variant with the durability and the swept setting that a session really has.
/// Throws an Error where they are not the plan's.
results::Variant inspect_variant(const VariantPlan& plan, postgres::Connection& session);

/// Where pg_stat_statements is read.
struct StatementSource {
  postgres::ConnectionKeywords keywords;
  std::string filter;  ///< An SQL condition on the view.
  size_t count = 0;    ///< How many to keep; 0 to read nothing.
};

/// What a host does just before and just after the timed part.
struct AroundRun {
  std::function<void()> before;
  std::function<void(results::Trial&)> after;
};

/// Prepares, runs and checks the workload. With `details`, it reads `statements` just before and
/// after the run, and so resets no one's statistics.
results::Trial exercise(const Workload& workload, const Target& target, results::Details* details,
                        const StatementSource& statements, const AroundRun& around = {});

}  // namespace mayfly::bench
