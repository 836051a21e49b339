#include <fmt/core.h>

#include <algorithm>

#include "base/strings.hpp"
#include "results/advice.hpp"
#include "results/render/figures.hpp"
#include "results/report/profile_sections.hpp"

namespace mayfly::results {
namespace {

struct RemedyText {
  const char* what;
  const char* how;
};

/// In the order of Remedy.
constexpr std::array<RemedyText, remedy_names.size()> remedy_texts{{
    {"A reset in place of TRUNCATE", "Put `gateway: true` in mayfly.yaml, and between tests run:"},
    {"Ready databases in place of CREATE DATABASE",
     "Put `gateway: true` in mayfly.yaml, and just connect to a new name of this form:"},
    {"Migrations as a cached fixture",
     "That includes the pauses between DDL statements. Move them from the suite to mayfly.yaml:"},
    {"Keeping connections open", "Share a connection, or a pool, between tests."},
    {"RAM", "`mayfly run` takes it where there is room; to insist, put in mayfly.yaml:"},
    {"Turning durability off", "Leave out --durable, or put in mayfly.yaml:"},
}};

/// A test runner that mayfly has a package for, known by a word of its command.
struct Runner {
  const char* sign;
  const char* where;
  const char* line;
};

constexpr std::array<Runner, 5> runners{{
    {"manage.py", "Django's settings", R"(TEST_RUNNER = "mayfly_postgres.django.TestRunner")"},
    {"pytest", "pytest's ini file", "mayfly_isolate = true"},
    {"vitest", "Vitest's configuration", "mayfly-postgres/vitest"},
    {"jest", "Jest's configuration", R"(preset: "mayfly-postgres/jest")"},
    {"rails", "the test helper", R"(require "mayfly/rails")"},
}};

std::string profile_headline(const Profile& profile) {
  const double run = profile.trial.run;
  if (!profile.database) {
    return fmt::format("This suite ran for {}; where that went could not be seen.",
                       format_seconds(run));
  }
  std::string title = fmt::format("The database takes {} of this suite's run.",
                                  seconds_and_share(profile.database->busy_seconds, run));
  if (const auto saved = ram_saves_at_most(profile)) {
    title += fmt::format(" RAM can save at most {}.", seconds_and_share(*saved, run));
  } else {
    title += profile.setup.in_ram ? " It is in RAM already." : " What RAM can save is unknown.";
  }
  if (const auto saved = durability_saves_at_most(profile)) {
    title +=
        fmt::format(" Turning durability off can save at most {}.", seconds_and_share(*saved, run));
  }
  return title;
}

std::string why_nothing_helps(const DatabaseTime& database, double run) {
  if (database.connections() == 0) return no_connection_text;
  const double share = std::min(database.busy_seconds / run, 1.0);
  if (share < 0.1) {
    return fmt::format("What would help? Nothing: the database is {} of this suite.",
                       format_share(share));
  }
  return database.knows_kinds()
             ? "What would help? Nothing in how the database is set up: look at the top statements."
             : "What would help is unknown, as the sessions were encrypted.";
}

}  // namespace

std::vector<Block> advice_blocks(const Profile& profile) {
  std::vector<Block> blocks;
  bool client_helps = false;
  size_t rank = 0;
  for (const auto& [remedy, saves_at_most, line] : advise(profile)) {
    const RemedyText& text = remedy_texts.at(static_cast<size_t>(remedy));
    blocks.emplace_back(
        Paragraph{fmt::format("{}. {}: at most {}. {}", ++rank, text.what,
                              seconds_and_share(saves_at_most, profile.trial.run), text.how)});
    if (!line.empty()) blocks.emplace_back(Code{line});
    client_helps |= remedy == Remedy::reset || remedy == Remedy::named_databases ||
                    remedy == Remedy::cached_migrations;
  }
  const auto* runner = std::ranges::find_if(
      runners, [&](const Runner& known) { return profile.command.contains(known.sign); });
  if (client_helps && runner != runners.end()) {
    blocks.emplace_back(Paragraph{fmt::format(
        "With mayfly's package, one line in {} gives the tests their databases:", runner->where)});
    blocks.emplace_back(Code{runner->line});
  }
  return blocks;
}

Section profile_findings(const Profile& profile) {
  Section section{profile_headline(profile)};
  if (profile.exit_code != 0) {
    section.blocks.emplace_back(Paragraph{fmt::format(
        "The command failed with status {}, so this covers only what it ran.", profile.exit_code)});
  }
  if (const auto blocks = advice_blocks(profile); !blocks.empty()) {
    section.blocks.emplace_back(
        Paragraph{"What would help, largest first. The ceilings overlap, so they do not add up."});
    section.blocks.insert(section.blocks.end(), blocks.begin(), blocks.end());
  } else if (profile.database) {
    section.blocks.emplace_back(Paragraph{why_nothing_helps(*profile.database, profile.trial.run)});
  }
  return section;
}

}  // namespace mayfly::results
