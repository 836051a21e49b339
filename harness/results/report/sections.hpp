#pragma once

#include "results/analysis.hpp"
#include "results/render/document.hpp"

// The parts of a report. Each needs a finished round, and has no blocks where it has nothing to
// say.

namespace mayfly::results {

Section time_section(const Analysis& analysis);
Section comparison_section(const Analysis& analysis);
Section break_even_section(const Analysis& analysis);

Section gap_section(const Result& result);
Section latency_section(const Result& result);
Section top_statement_section(const Result& result);
Section settings_section(const Result& result);

PhaseChart phase_chart(const Analysis& analysis);

/// "1.21x to 1.47x".
std::string interval_text(const Speedup& speedup);

}  // namespace mayfly::results
