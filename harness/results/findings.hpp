#pragma once

#include "results/analysis.hpp"
#include "results/document.hpp"

namespace mayfly::results {

/// The answer in plain words, and what to use. It calls nothing a gain that is within the noise.
Section findings(const Analysis& analysis);

/// "Turning durability off"; empty for a comparison that answers no Question.
std::string topic_of(const Comparison& comparison);

/// "tmpfs against disk".
std::string pairing(const Comparison& comparison);

}  // namespace mayfly::results
