#include "support/results.hpp"

namespace mayfly::testing {

results::Result result_of(const std::vector<RunTimes>& variants) {
  results::Result result{.workload = {"command", "make test"}};
  for (const auto& [name, times] : variants) {
    results::Variant variant{.name = name,
                             .setup = results::setup_named(name),
                             .use = "use " + name,
                             .durable = name.ends_with("-durable")};
    for (const double seconds : times) variant.trials.push_back({.run = seconds});
    result.variants.push_back(std::move(variant));
  }
  return result;
}

results::Result with_file_calls(results::Result result, const std::vector<double>& shares) {
  result.workload.run_time_alone = true;
  for (size_t i = 0; i < shares.size(); ++i) {
    for (auto& trial : result.variants[i].trials) {
      trial.storage = {.seconds = shares[i] * trial.run, .busy_seconds = shares[i] * trial.run};
    }
  }
  return result;
}

}  // namespace mayfly::testing
