#include "builder/watch.hpp"

#include <algorithm>

namespace mayfly::builder {
namespace {

bool has_action(std::span<const probe::Event> events, probe::Action action) {
  return std::ranges::count(events, action, &probe::Event::action) > 0;
}

}  // namespace

Watch::Watch(const Recipe& recipe, const postgres::Cluster& cluster)
    : recipe_(recipe), folder_(fs::canonical(cluster.folder)), recorder_(folder_) {}

void Watch::begin(size_t step) {
  if (!spans_.empty() && spans_.back().step == step && !spans_.back().to) return;
  const std::uint64_t now = recorder_.position();
  if (!spans_.empty() && !spans_.back().to) spans_.back().to = now;
  spans_.push_back({step, now});
}

void Watch::end() {
  if (!spans_.empty() && !spans_.back().to) spans_.back().to = recorder_.position();
}

void Watch::try_breakpoints(postgres::Connection& admin) {
  if (spans_.empty()) return;
  Sight sight = Sight::exact;
  // A compiler may have inlined any of the functions behind these.
  for (const char* reading :
       {"now()", "date 'today'", "timestamptz 'now'", "time 'now'", "CURRENT_TIMESTAMP",
        "LOCALTIMESTAMP", "CURRENT_DATE", "CURRENT_TIME", "LOCALTIME"}) {
    const std::uint64_t from = recorder_.position();
    admin.query(fmt::format("SELECT {}", reading));
    const auto events =
        recorder_.events(from, recorder_.position()).value_or(std::vector<probe::Event>());
    if (has_action(events, probe::Action::clock)) continue;
    if (!has_action(events, probe::Action::value_keyword)) return;
    sight = Sight::keywords_alike;
  }
  sight_ = sight;
}

bool Watch::shows_clock(std::span<const probe::Event> events) const {
  return sight_ == Sight::none || has_action(events, probe::Action::clock) ||
         (sight_ == Sight::keywords_alike && has_action(events, probe::Action::value_keyword));
}

OwnServer Watch::own_server(const postgres::Server& server, const Environment& environment) const {
  const postgres::Endpoint socket = server.admin("");
  const std::string path = fmt::format("{}/.s.PGSQL.{}", socket.host, socket.port);
  return {folder_, socket.port, probe::state_of(path).inode, environment};
}

Sightings Watch::sightings(const OwnServer& own, const fixture::LoadFindings& findings) const {
  // The server's own start is the first event, unless it has not loaded the library.
  const auto start = recorder_.events(0, spans_.empty() ? 0 : spans_.front().from);
  const bool is_watched = start && has_action(*start, probe::Action::start);

  Sightings seen;
  for (const Span& span : spans_) {
    const auto events = recorder_.events(span.from, span.to.value_or(span.from));
    const fixture::Step& step = recipe_.steps[span.step];
    const bool is_command = step.kind == fixture::Step::Kind::command;
    Footprint footprint;
    if (!events || !is_watched) {
      footprint.unknown = "mayfly could not record what it reads";
    } else if (!events->empty() || is_command) {
      footprint = footprint_of(*events, recipe_, span.step, own);
    }
    const auto leavings = is_command ? findings.commands.at(&step) : fixture::Leavings::schema;
    // A migration tool notes in its journal when it ran, which no test depends on.
    const bool has_clock = !events || footprint.has_other_clock ||
                           leavings == fixture::Leavings::dated ||
                           (shows_clock(*events) && leavings != fixture::Leavings::journal);
    if (has_clock && !seen.clock_step) seen.clock_step = span.step;
    if (!footprint.unknown.empty() && !seen.unknown) seen.unknown = {span.step, footprint.unknown};
    if (seen.changed.empty()) seen.changed = footprint.changed;
    if (is_command || !footprint.reads.reads.empty())
      seen.reads.push_back(std::move(footprint.reads));
  }
  return seen;
}

}  // namespace mayfly::builder
