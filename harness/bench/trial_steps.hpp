#pragma once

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

/// Prepares, runs and checks the workload. With a `profile`, it reads `statements` just before and
/// after the run, and so resets no one's statistics.
results::Trial exercise(const Workload& workload, const Target& target, results::Profile* profile,
                        const StatementSource& statements);

}  // namespace mayfly::bench
