#pragma once

#include <string>
#include <vector>

#include "postgres/cluster.hpp"

namespace mayfly::postgres {

struct InitdbOptions {
  std::string locale = "C.UTF-8";
  std::vector<std::string> arguments;  ///< They come last, so they override mayfly's.
};

/// The file in the data directory that holds mayfly's default settings. Server writes it.
inline const std::string settings_file = "mayfly.conf";

/// Fills the cluster's empty data directory, and makes it as small as it can soundly be.
void initdb(const Cluster& cluster, const InitdbOptions& options);

}  // namespace mayfly::postgres
