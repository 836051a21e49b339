#pragma once

#include "builder/footprint.hpp"
#include "fixture/load.hpp"
#include "postgres/connection.hpp"
#include "postgres/server.hpp"

namespace mayfly::builder {

/// What was seen of the steps that one server loaded. Steps go by their index in the recipe.
struct Sightings {
  std::vector<snapshot::StepReads> reads;
  std::optional<size_t> clock_step;  ///< The first that may have stored the present time.
  /// The first whose reads are not all known, and why not.
  std::optional<std::pair<size_t, std::string>> unknown;
  std::string changed;  ///< A path that changed while a step used it.
};

/// Watches a seeding server and its clients, and tells which step did what.
class Watch {
 public:
  Watch(const Recipe& recipe, const postgres::Cluster& cluster);

  [[nodiscard]] const probe::Recorder& recorder() const { return recorder_; }

  /// What happens from now on is that step's doing.
  void begin(size_t step);

  /// What happens from now on is mayfly's own doing.
  void end();

  /// Finds out whether this server's breakpoints show each way to read the time. Until it has, each
  /// step counts as having read it.
  void try_breakpoints(postgres::Connection& admin);

  /// Call it while the server runs. `environment` is that of a command.
  [[nodiscard]] OwnServer own_server(const postgres::Server& server,
                                     const Environment& environment) const;

  /// Reads the files that the steps have read.
  [[nodiscard]] Sightings sightings(const OwnServer& own,
                                    const fixture::LoadFindings& findings) const;

 private:
  enum class Sight { none, keywords_alike, exact };

  struct Span {
    size_t step = 0;
    std::uint64_t from = 0;
    std::optional<std::uint64_t> to;
  };

  [[nodiscard]] bool shows_clock(std::span<const probe::Event> events) const;

  const Recipe& recipe_;
  std::string folder_;
  probe::Recorder recorder_;
  std::vector<Span> spans_;
  Sight sight_ = Sight::none;
};

}  // namespace mayfly::builder
