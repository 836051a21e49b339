#pragma once

#include <optional>

#include "cli/config/config.hpp"
#include "sandbox/sandbox.hpp"
#include "service/record.hpp"

namespace mayfly::cli {

/// What a started server tells other processes of itself.
service::ServiceRecord make_record(const sandbox::Sandbox& sandbox, const ConfigFlags& flags,
                                   const Config& config);

/// Equal for two configurations if a server of one serves the other, as long as no file changes.
std::string identity_of(const Config& config);

enum class Strictness {
  /// Only a change that mayfly can see counts. This is for going on with a server, which the
  /// clock must not take away in the middle of a job.
  known_changes,
  /// It must equal a server started now, so the snapshot's age and unknown reads count too.
  like_new,
};

/// How the server differs from one started with `config`; nothing if it does not.
std::optional<std::string> why_unfit(const service::ServiceRecord& record, const Config& config,
                                     Strictness strictness);

/// The known change since the server was started, in its files or in its mayfly.yaml.
std::optional<std::string> why_stale(const service::ServiceRecord& record);

}  // namespace mayfly::cli
