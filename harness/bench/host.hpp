#pragma once

#include <memory>

#include "bench/variants.hpp"
#include "bench/workload.hpp"

namespace mayfly::bench {

/// Gives each trial a place that no other has used, and removes it afterwards.
class Host {
 public:
  virtual ~Host() = default;

  /// Runs no workload. Adds the variant and the server's facts to `result`, or throws an Error if
  /// the plan cannot be had as its name says.
  virtual void add_variant(const VariantPlan& plan, results::Result& result) = 0;

  /// One start with no cache, where the host starts servers.
  virtual void time_first_start(const VariantPlan& /*plan*/, results::Variant& /*variant*/) {}

  /// Whether some of a variant's details would disturb a timed trial.
  [[nodiscard]] virtual bool measures_in_warm_up() const { return true; }

  /// A trial whose time does not count. It fills in the details and the peak room.
  virtual void warm_up(const VariantPlan& plan, results::Variant& variant) = 0;

  /// For a variant that had no warm-up, the first one fills in what it can of those.
  virtual results::Trial run_trial(const VariantPlan& plan, results::Variant& variant) = 0;
};

struct OwnServers {
  sandbox::SandboxOptions sandbox;
  size_t top_statements = 0;
  /// `mayfly run` with the user's options, and what follows them, for Variant::use.
  std::vector<std::string> run_words;
  std::vector<std::string> command;
};

/// A new Sandbox for each trial.
std::unique_ptr<Host> own_servers(OwnServers options, const Workload& workload,
                                  const std::vector<VariantPlan>& plans);

struct ExistingServer {
  std::string url;
  size_t top_statements = 0;
  Notify notify;
};

/// A new ScratchSpace for each trial.
std::unique_ptr<Host> existing_server(ExistingServer options, const Workload& workload);

}  // namespace mayfly::bench
