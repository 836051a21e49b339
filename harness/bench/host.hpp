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

  /// A trial whose time does not count. It fills in the profile, the peak room and the first start.
  virtual void warm_up(const VariantPlan& plan, results::Variant& variant) = 0;

  virtual results::Trial run_trial(const VariantPlan& plan, results::Variant& variant) = 0;
};

struct OwnServers {
  sandbox::SandboxOptions sandbox;
  bool keep_on_failure = false;
  size_t top_statements = 0;
  /// `mayfly run` with the user's options, and what follows them, for Variant::use.
  std::vector<std::string> run_words;
  std::vector<std::string> command;
};

/// A new Sandbox for each trial.
std::unique_ptr<Host> own_servers(OwnServers options, const Workload& workload);

struct ExistingServer {
  std::string url;
  size_t top_statements = 0;
  Notify notify;
};

/// A new ScratchSpace for each trial.
std::unique_ptr<Host> existing_server(ExistingServer options, const Workload& workload);

}  // namespace mayfly::bench
