#pragma once

#include <string>
#include <string_view>

namespace mayfly::postgres {

/// A SCRAM-SHA-256 verifier with one iteration in place of 4096, which would cost each connection
/// milliseconds. The password must be ASCII, as other text needs SASLprep.
std::string quick_verifier(std::string_view password, std::string_view salt);

}  // namespace mayfly::postgres
