#pragma once

#include <ctime>
#include <optional>
#include <string>

#include "postgres/endpoint.hpp"
#include "postgres/installation.hpp"

namespace mayfly::service {

/// The project that a server was started in.
struct Owner {
  fs::path folder;
  fs::path config;  ///< Absolute; empty if the server was started without a file.
};

/// What a server was made from, so that another process can tell whether it is stale.
struct Origin {
  std::string flags;       ///< From ConfigFlags::pack().
  std::string postgres;    ///< The version or folder that was asked for.
  Environment options;     ///< Those that clients notice and that the key leaves out, by flag.
  std::string key;         ///< The snapshot's.
  std::string provenance;  ///< The snapshot's, encoded.
};

/// What a supervisor tells other processes once its server is ready.
struct ServiceRecord {
  Environment variables;
  postgres::Endpoint endpoint;
  postgres::Installation installation;  ///< Only its `bin` is kept.
  std::string version;
  std::string storage;
  fs::path folder;  ///< The run directory.
  std::time_t started = 0;
  Origin origin;
};

/// The fields of a state file. The two sets have no name in common.
Environment fields_of(const Owner& owner);
Environment fields_of(const ServiceRecord& record);

Owner read_owner(Environment fields);

/// Nothing while the server is starting.
std::optional<ServiceRecord> read_record(Environment fields);

}  // namespace mayfly::service
