#pragma once

#include <string>

namespace mayfly::pool {

/// How fresh databases are made.
enum class IsolationMethod { automatic, recycle, clone };

/// "auto", "recycle" or "clone".
inline std::string isolation_name(IsolationMethod method) {
  return method == IsolationMethod::automatic ? "auto"
         : method == IsolationMethod::recycle ? "recycle"
                                              : "clone";
}

}  // namespace mayfly::pool
