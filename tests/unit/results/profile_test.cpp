#include "results/advice.hpp"
#include "results/json/json.hpp"
#include "results/render/render.hpp"
#include "results/report/report.hpp"
#include "support/project.hpp"

namespace mayfly::testing {
namespace {

using results::Work;

/// A run of ten seconds on disk.
results::Profile profile_of(const std::map<Work, double>& kinds, double in_files = 0.01) {
  results::Profile profile{.command = "make test",
                           .database_name = "shop",
                           .trial = {.startup = 0.1, .run = 10, .teardown = 0.1},
                           .database = results::DatabaseTime()};
  profile.trial.storage = {.seconds = in_files, .busy_seconds = in_files};
  profile.database->kinds.at(static_cast<size_t>(Work::connect)) = {0, 1};
  for (const auto& [work, seconds] : kinds) {
    profile.database->kinds.at(static_cast<size_t>(work)) = {seconds, 100};
    profile.database->busy_seconds += seconds;
  }
  return profile;
}

std::string said(const results::Profile& profile) {
  return results::render_markdown(results::report(profile));
}

TEST_CASE("the remedies come largest first, each with its ceiling and its line") {
  results::Profile profile =
      profile_of({{Work::truncate, 4}, {Work::ddl, 0.5}, {Work::create_database, 2}}, 1);
  profile.database->ddl_pause_seconds = 2.5;
  profile.command = "python manage.py test";
  const std::string text = said(profile);
  CHECK_CONTAINS(text, "takes 6.50 s (65%) of this suite's run. RAM can save at most 1.00 s (10%)");
  CHECK_CONTAINS(text, "A reset in place of TRUNCATE: at most 4.00 s (40%)");
  CHECK_CONTAINS(text, "cached fixture: at most 3.00 s (30%)");
  CHECK(text.find("mayfly_reset()") < text.find("fixtures: ["));
  CHECK(text.find("fixtures: [") < text.find("shop__ANYTHING"));
  CHECK(text.find("shop__ANYTHING") < text.find("storage: tmpfs"));
  CHECK_CONTAINS(text, "mayfly_postgres.django.TestRunner");
}

TEST_CASE("nothing is advised where nothing would help") {
  CHECK_CONTAINS(said(profile_of({{Work::query, 0.05}})),
                 "Nothing: the database is 0.5% of this suite.");
  CHECK_CONTAINS(said(profile_of({{Work::query, 8}})), "look at the top statements");
  results::Profile elsewhere = profile_of({});
  elsewhere.database->kinds = {};
  CHECK_CONTAINS(said(elsewhere), "made no connection to this server");
}

TEST_CASE("no ceiling is above the time that the suite waited") {
  results::Profile profile = profile_of({{Work::truncate, 30}}, 40);
  profile.database->busy_seconds = 9;
  profile.trial.storage->busy_seconds = 6;
  const auto advice = results::advise(profile);
  REQUIRE(advice.size() == 2);
  CHECK(advice[0].saves_at_most == 9);
  CHECK(advice[1].saves_at_most == 6);
  CHECK_CONTAINS(said(profile), "| The tests' own code | 1.00 s |");
}

TEST_CASE("what was not seen is null, and is said") {
  results::Profile profile = profile_of({{Work::query, 1}});
  profile.trial.storage.reset();
  CHECK_CONTAINS(said(profile), "What RAM can save is unknown.");
  profile.database.reset();
  CHECK_CONTAINS(said(profile), "did not load mayfly's probe");
  const std::string json = results::profile_json(profile);
  for (const char* key : {"/database", "/storage", "/ram_saves_at_most"}) {
    CHECK(json_value(json, key) == "null");
  }
  CHECK(results::profile_json(std::get<results::Profile>(results::parse_record(json))) == json);
}

}  // namespace
}  // namespace mayfly::testing
