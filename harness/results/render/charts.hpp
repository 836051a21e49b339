#pragma once

#include "results/render/document.hpp"

// Inline SVG. The page's style sheet gives the colours, by class.

namespace mayfly::results {

std::string draw(const PhaseChart& chart);
std::string draw(const IntervalChart& chart);
std::string draw(const BreakEvenChart& chart);
std::string draw(const ShareChart& chart);

}  // namespace mayfly::results
