#pragma once

#include "results/analysis.hpp"
#include "results/render/document.hpp"

namespace mayfly::results {

/// The answer in plain words, and what to use. It calls nothing a gain that is within the noise.
Section findings(const Analysis& analysis);

}  // namespace mayfly::results
