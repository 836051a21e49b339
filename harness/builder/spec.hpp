#pragma once

#include <string>
#include <vector>

#include "fixture/step/spec.hpp"
#include "pool/isolation_method.hpp"
#include "postgres/initdb.hpp"
#include "postgres/server.hpp"

namespace mayfly::builder {

/// The options that shape a snapshot. Every one of them is part of its cache key.
struct SnapshotSpec {
  std::string postgres;  ///< As find_installation() takes it.
  postgres::InitdbOptions initdb;
  std::vector<fixture::FixtureSpec> fixtures;
  std::string database = "test";
  /// Those of `databases:`. Each fixture says which database it goes into.
  std::vector<std::string> further_databases;
  pool::IsolationMethod isolation = pool::IsolationMethod::automatic;
  std::string user = postgres::superuser_name;
  bool superuser = true;
  postgres::Settings settings;
  Environment extra_variables;  ///< Their values are patterns for Endpoint::expand().
};

}  // namespace mayfly::builder
