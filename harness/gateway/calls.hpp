#pragma once

#include "gateway/link.hpp"

// Runs mayfly_reset() and its kin, and answers as the server would for a function that returns
// text.

namespace mayfly::gateway {

/// A call whose parameters have their values.
struct BoundCall {
  Call call;
  bool wants_binary = false;
};

/// Throws a ClientError if `bind` has too few parameters.
BoundCall bind_call(Call call, const Bind& bind);

std::string describe_parameters(const KnownStatement& statement);
std::string describe_result(const BoundCall& bound);

/// Returns the row and the command tag. The backend must be at rest. Throws a ClientError.
std::string run_call(Link& link, const Call& call);

/// Runs `work`, and turns the pool's errors into ClientErrors. `missing` is NotFound's SQLSTATE.
void with_client_errors(const char* missing, const std::function<void()>& work);

/// Explains an error that the server gave for a call which the gateway did not take.
void explain_missed_call(ErrorFields& error);

}  // namespace mayfly::gateway
