#pragma once

#include "base/error.hpp"

namespace mayfly::pool {

/// There is no room for another database, and none is coming back.
class PoolExhausted : public Error {
 public:
  using Error::Error;
};

constexpr const char* more_room_remedy =
    "Use --storage disk, or name a folder with more room with --tmpfs-dir or --disk-dir";

/// The database or saved state that the caller named does not exist.
class NotFound : public Error {
 public:
  using Error::Error;
};

/// What was asked cannot be done with that name.
class BadName : public Error {
 public:
  using Error::Error;
};

/// The server is in a state that rules the request out, so trying again would not help.
class Refused : public Error {
 public:
  using Error::Error;
};

}  // namespace mayfly::pool
