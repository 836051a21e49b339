#pragma once

#include <string>
#include <vector>

#include "base/notify.hpp"
#include "postgres/installation.hpp"

namespace mayfly::install {

struct Request {
  int major = 0;
  std::vector<std::string> extensions;  ///< As CREATE EXTENSION or conda-forge names them.
};

/// Makes the install folder's PostgreSQL of that version have the extensions, beside those that it
/// has already. Nothing is downloaded if it has them all. The package manager prints to the
/// descriptor `output`.
postgres::Installation install_postgres(const Request& request, const Notify& notify, int output);

}  // namespace mayfly::install
