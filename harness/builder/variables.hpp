#pragma once

#include <set>
#include <string>
#include <vector>

#include "builder/spec.hpp"
#include "snapshot/manifest.hpp"

// Most programs copy the whole environment when they start, so which variables a command reads
// cannot be seen. Unless its step says otherwise, all count but those that describe the terminal,
// the editor or the CI job. Those count where the project names them, as all do for a step with
// `inputs:`.

namespace mayfly::builder {

/// Adds each word of `text` that may be a variable which counts for `command` only where named.
void find_named_variables(const fixture::FixtureSpec& command, std::string_view text,
                          std::set<std::string>& names);

/// The inherited variables that count for a command, in the order of their names. `place` has the
/// step's present folder and its named variables.
std::vector<snapshot::Variable> counted_variables(const fixture::FixtureSpec& command,
                                                  const SnapshotSpec& spec,
                                                  const snapshot::StepReads& place);

/// The name of one that is not the same in both lists.
std::optional<std::string> changed_variable(const std::vector<snapshot::Variable>& before,
                                            const std::vector<snapshot::Variable>& now);

}  // namespace mayfly::builder
