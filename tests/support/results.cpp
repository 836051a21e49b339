#include "support/results.hpp"

namespace mayfly::testing {

results::Result result_of(const std::vector<RunTimes>& variants) {
  results::Result result{.workload = {"command", "make test"}};
  for (const auto& [name, times] : variants) {
    results::Variant variant{
        .name = name, .use = "use " + name, .durable = name.ends_with("-durable")};
    for (const double seconds : times) variant.trials.push_back({.run = seconds});
    result.variants.push_back(std::move(variant));
  }
  return result;
}

}  // namespace mayfly::testing
