#include "results/report/profile_sections.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "results/render/figures.hpp"

namespace mayfly::results {
namespace {

/// In the order of Work.
constexpr std::array work_labels{"Queries", "Commits and rollbacks",           "TRUNCATE",
                                 "DDL",     "Creating and dropping databases", "Connecting"};

std::string division_note(const Profile& profile) {
  std::string note;
  if (const auto& storage = profile.trial.storage) {
    note = fmt::format("Within all that, file calls took {}.", format_seconds(storage->seconds));
    if (storage->sync_seconds > 0) {
      note += fmt::format(" Syncing was {} of it.", format_seconds(storage->sync_seconds));
    }
  }
  if (const auto& database = profile.database) {
    // The start of even a lone session overlaps a little with the postmaster's work for it.
    if (database->seconds() > 1.05 * database->busy_seconds + 0.01) {
      note += " Sessions ran in parallel: their times are sums, and shares are of the wall time.";
    }
    if (database->own_seconds > 0.01 * profile.trial.run) {
      note += fmt::format(
          " Besides, the server worked {} for mayfly's pool or gateway; waiting for those counts "
          "as the tests' own code.",
          format_seconds(database->own_seconds));
    }
  }
  if (!profile.trial.is_from_snapshot()) note += " Start-up was not from a cached snapshot.";
  return note.substr(note.starts_with(' ') ? 1 : 0);
}

}  // namespace

std::string seconds_and_share(double seconds, double whole) {
  return fmt::format("{} ({})", format_seconds(seconds),
                     format_share(std::min(seconds / whole, 1.0)));
}

std::vector<TimePart> time_parts(const Profile& profile) {
  using Owner = ShareChart::Owner;
  const Trial& trial = profile.trial;
  std::vector<TimePart> parts{{"Start-up", trial.startup, trial.startup, {}, Owner::mayfly}};
  if (const auto& database = profile.database) {
    const double busy = std::min(database->busy_seconds, trial.run);
    const double scale = database->seconds() > 0 ? busy / database->seconds() : 0;
    parts.push_back({"The tests' own code", trial.run - busy, trial.run - busy, {}, Owner::tests});
    const auto add = [&](const char* label, const WorkTime& work) {
      parts.push_back({label, work.seconds, work.seconds * scale, work.count});
    };
    for (size_t i = 0; i < work_labels.size() && database->knows_kinds(); ++i) {
      add(work_labels.at(i), database->kinds.at(i));
    }
    if (database->encrypted.count > 0) add("Encrypted sessions", database->encrypted);
  } else {
    parts.push_back({"The tests and the database", trial.run, trial.run, {}, Owner::tests});
  }
  parts.push_back({"Teardown", trial.teardown, trial.teardown, {}, Owner::mayfly});
  return parts;
}

Section division_section(const Profile& profile) {
  const double total = profile.trial.total();
  Table table{.columns = {{"Part", Table::Kind::text}, {"Time"}, {"Share"}, {"Count"}}};
  ShareChart chart;
  for (const auto& [label, seconds, wall_seconds, count, owner] : time_parts(profile)) {
    if (count == 0 && seconds == 0) continue;
    table.rows.push_back({label, format_seconds(seconds), format_share(wall_seconds / total),
                          count ? format_count(static_cast<double>(*count)) : ""});
    chart.bars.push_back({label, wall_seconds / total, owner});
  }
  table.rows.push_back({{"Total"}, format_seconds(total), {""}, {""}});
  Section section{"Where the time goes", {chart, table}};
  if (const std::string note = division_note(profile); !note.empty()) {
    section.blocks.emplace_back(Paragraph{note, true});
  }
  return section;
}

Section statement_section(const Profile& profile, size_t count) {
  if (!profile.database || profile.database->statements.empty()) return {};
  Table table{.columns = {{"Total"}, {"Calls"}, {"Mean"}, {"Statement", Table::Kind::code}}};
  for (const auto& statement : profile.database->statements) {
    if (table.rows.size() == count) break;
    table.rows.push_back({format_seconds(statement.seconds()),
                          format_count(static_cast<double>(statement.calls)),
                          format_seconds(statement.milliseconds / 1000), statement.text});
  }
  return {"Top statements", {table}};
}

Section unseen_section(const Profile& profile) {
  List list;
  if (const auto& database = profile.database) {
    if (database->encrypted.count > 0) {
      list.items.push_back(fmt::format(
          "The statements of {} under encryption. Connect with sslmode=disable to see them.",
          count_of(static_cast<double>(database->encrypted.count), "session")));
    }
    if (database->dropped_statements) {
      list.items.emplace_back(
          "Some of the shortest statements: there were too many different ones. The kinds are "
          "complete, but a top statement may lack its first calls.");
    }
    if (!profile.trial.storage) {
      list.items.emplace_back(
          "The time in file calls: io_uring bypasses them. Run with -c io_method=worker.");
    }
  } else {
    list.items.emplace_back(
        "The database's time and its file calls: the server did not load mayfly's probe. That "
        "needs a dynamically linked PostgreSQL, started with LD_PRELOAD intact.");
  }
  if (profile.trial.storage) {
    list.items.emplace_back(
        "The kernel's background writing, and the tests' own files. The ceilings leave them out.");
  }
  return {"Not seen", {list}};
}

}  // namespace mayfly::results
