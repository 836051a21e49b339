#pragma once

#include "results/analysis.hpp"

// One comparison in words. Nothing is called a gain that is within the noise.

namespace mayfly::results {

/// "17% (1.00 s)": how much shorter or longer the variant is, by what gave the verdict.
std::string change_text(const Comparison& comparison);

/// "Turning durability off saves 35% of the run (3.50 s; 28% to 41%)."
std::string effect_sentence(const Comparison& comparison, std::string_view of_what);

/// What to do about an inconclusive comparison.
std::string how_to_settle(const Comparison& comparison);

/// "Turning durability off"; empty for a comparison that answers no Question.
std::string topic_of(const Comparison& comparison);

/// "tmpfs against disk".
std::string pairing(const Comparison& comparison);

/// The part of the baseline's time that a speed-up saves.
double saved_share(double speedup);

/// The mean time that some process was in a file call; 0 where that was not seen.
double file_call_seconds(const Variant& variant);

}  // namespace mayfly::results
