#pragma once

#include <string>

#include "postgres/connection.hpp"

namespace mayfly::builder {

/// Does what autovacuum would have done for the planner. Small tables are left out: told that one
/// is nearly empty, the planner can make a test that fills it quadratic.
///
/// Returns SQL that takes this back. Statistics choose plans, and plans the order in which a later
/// step's INSERT ... SELECT numbers its rows.
std::string analyze_large_tables(postgres::Connection& admin);

}  // namespace mayfly::builder
