#include "pool/source.hpp"

#include "base/random.hpp"

namespace mayfly::pool {

std::string new_database_name() {
  return "test_" + random_token(12);
}

}  // namespace mayfly::pool
