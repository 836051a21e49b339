#pragma once

#include <functional>
#include <string>
#include <vector>

#include "fixture/step.hpp"
#include "postgres/initdb.hpp"
#include "postgres/server.hpp"
#include "sandbox/cache.hpp"
#include "sandbox/storage.hpp"

namespace mayfly {

/// Takes a line that the user should see.
using Notify = std::function<void(const std::string&)>;

struct SandboxOptions {
  std::string postgres;  ///< As find_installation() takes it.
  InitdbOptions initdb;
  std::vector<FixtureSpec> fixtures;
  std::string database = "test";
  std::string user = superuser_name;
  std::string password;  ///< Empty for a random one.
  bool superuser = true;
  bool durable = false;
  Settings settings;
  Network network;
  Environment extra_variables;  ///< Their values are patterns for Endpoint::expand().
  StorageOptions storage;
  CacheOptions cache;
  Notify notify = [](const std::string&) {};
};

}  // namespace mayfly
