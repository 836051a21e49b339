#include <random>

#include "base/characters.hpp"
#include "cli/config/fixture_keys.hpp"
#include "fixture/migrations/runner.hpp"
#include "fixture/plan.hpp"
#include "support/project.hpp"
#include "support/sandboxes.hpp"

namespace mayfly::testing {
namespace {

using Files = std::map<std::string, std::string>;

/// One server for a test, and an empty database for each folder. Migrations write what they see
/// with `call note(...)`.
class Migrator : public TempFolder {
 public:
  std::string folder = "m";
  bool leaves_state = false;

  /// Runs a folder of these files, with the keys of its step. Returns the notes, or the message.
  std::string migrate(const Files& files, const std::string& keys = "") {
    remove_tree(path() / "project");
    for (const auto& [name, content] : files)
      write((fs::path("project") / folder / name).lexically_normal(), content);
    connection_.query(R"(
        drop schema if exists app cascade; drop schema public cascade; create schema public;
        alter database test reset all;
        create table log (n serial, v text); grant all on schema public to public;
        create procedure note(v text) security definer language sql as 'insert into public.log (v) values (v)')");
    try {
      const formats::YamlFile step(fmt::format("{{path: 'project/{}', {}}}", folder, keys),
                                   path() / "mayfly.yaml");
      const auto steps =
          fixture::plan_fixtures({cli::read_fixture(step, step.documents().at(0))}).steps;
      if (!std::all_of(steps.begin(), steps.end(), fixture::is_migration)) return "for psql";
      leaves_state =
          fixture::run_migrations(steps, {.installation = sandbox_.cluster().installation,
                                          .socket = sandbox_.endpoint()})
              .leaves_state;
    } catch (const Error& error) {
      return replace_all(error.what(), (path() / "project" / folder / "").string(), "");
    }
    return connection_.query_value("select string_agg(v, ' ' order by n) from log");
  }

 private:
  sandbox::Sandbox sandbox_{seeded_with("create role owner")};
  postgres::Connection connection_{sandbox_.endpoint()};
};

/// The files of a tool's folder with these up migrations, and down migrations that would be
/// noticed.
struct Layout {
  std::string tool;
  std::string name;  ///< With {} for the number.
  std::string text = "{}";
  Files others = {};
  std::string folder = "m";

  [[nodiscard]] Files with(const std::vector<std::string>& migrations) const {
    Files files = others;
    for (size_t i = 0; i < migrations.size(); ++i)
      files[replace_all(name, "{}", std::to_string(i + 1))] =
          replace_all(text, "{}", migrations[i]);
    return files;
  }
};

const std::string down = "call note('down');\n";

const std::vector<Layout> layouts{
    {"none", "{}_a.sql"},
    {"golang-migrate", "00{}_a.up.sql", "{}", {{"001_a.down.sql", down}}},
    {"goose", "0{}_a.sql", "-- +goose Up\n{}\n-- +goose Down\n" + down},
    {"dbmate", "2024010100000{}_a.sql", "-- migrate:up\n{}\n-- migrate:down\n" + down},
    {"sql-migrate", "{}-a.sql", "-- +migrate Up\n{}\n-- +migrate Down\n" + down},
    {"tern", "00{}_a.sql", "{}\n---- create above / drop below ----\n" + down},
    {"MyBatis", "2024010100000{}_a.sql", "-- // a\n{}\n-- //@UNDO\n" + down},
    {"node-pg-migrate", "170000000000{}_a.sql", "-- Up Migration\n{}\n-- Down Migration\n" + down},
    {"Flyway", "V{}__a.sql", "{}", {{"U1__a.sql", down}}},
    {"refinery", "U{}__a.sql", "{}", {{"mod.rs", ""}}},
    {"Diesel", "2024-01-0{}-000000_a/up.sql", "{}", {{"2024-01-01-000000_a/down.sql", down}}},
    {"Prisma", "2024010{}_a/migration.sql", "{}", {{"migration_lock.toml", ""}}},
    {"Atlas", "2024010{}_a.sql", "{}", {{"atlas.sum", ""}}},
    {"Supabase", "2024010{}_a.sql", "{}", {}, "supabase/migrations"},
    {"Drizzle",
     "000{}_a.sql",
     "{}",
     {{"0000_abandoned.sql", down},
      {"meta/_journal.json", R"({"entries": [{"tag": "0001_a"}, {"tag": "0002_a"}]})"}}},
    {"Drizzle 1", "2024010{}_a/migration.sql", "{}", {{"20240101_a/snapshot.json", "{}"}}},
};

TEST_CASE_FIXTURE(Migrator, "each layout runs as SQL, in its tool's transactions and session") {
  for (const Layout& layout : layouts) {
    CAPTURE(layout.tool);
    folder = layout.folder;
    const bool is_one_transaction =
        is_one_of(layout.tool, {"Drizzle", "Drizzle 1", "node-pg-migrate"});
    const bool resets = is_one_of(layout.tool, {"none", "tern", "Supabase"});
    const std::string show =
        "call note(current_setting('work_mem') || '/' || current_setting('lock_timeout'));";
    CHECK(migrate(layout.with({"set work_mem = '7MB'; set local lock_timeout = '5s';\n" + show,
                               show + "\ndo $$ declare row_count int = 2; begin end $$;\n"
                                      "insert into log (v) select (array[1, 2, 3])[1:ROW_COUNT] "
                                      "from (select 2 as row_count) t"})) ==
          fmt::format("7MB/5s {}/{} {{1,2}}", resets ? "4MB" : "7MB",
                      is_one_transaction ? "5s" : "0"));
    CHECK(leaves_state == !resets);

    const std::string failure =
        migrate(layout.with({"select 1;", "select 'é';\n\nselect 1,\n nonsense;\nselect 1;"}));
    const auto header = std::count(
        layout.text.begin(), layout.text.begin() + static_cast<long>(layout.text.find("{}")), '\n');
    CHECK_CONTAINS(failure, fmt::format("{}:{}: ERROR:  column \"nonsense\"",
                                        replace_all(layout.name, "{}", "2"), 4 + header));
  }
}

TEST_CASE_FIXTURE(Migrator, "a marker or a setting takes a migration out of its transaction") {
  const std::string sql = "create index concurrently on log (n);\n";
  const std::vector<std::tuple<Files, Files, std::string>> cases{
      {{{"1.sql", "-- +goose Up\n" + sql}},
       {{"1.sql", "-- +goose Up\n" + sql + sql + "-- +goose Down\n-- +goose NO TRANSACTION"}},
       "NO TRANSACTION"},
      {{{"1.sql", "-- migrate:up\n" + sql + "-- migrate:down transaction:false"}},
       {{"1.sql",
         "-- migrate:up\nlock log;\n-- migrate:down\n-- migrate:up transaction:false\n" + sql}},
       "transaction:false"},
      {{{"1.sql", "-- +migrate Up\n" + sql}},
       {{"1.sql", "-- +migrate Up notransaction\n" + sql + sql}},
       "notransaction"},
      {{{"1.sql", sql}, {"tern.conf", ""}},
       {{"1.sql", "---- tern: disable-tx ----\n" + sql + sql}},
       "disable-tx"},
      {{{"1.sql", sql}, {"atlas.sum", ""}},
       {{"1.sql", "-- atlas:txmode none\n\n" + sql + sql}, {"atlas.sum", ""}},
       "txmode none"},
      {{{"1_a/up.sql", sql}},
       {{"1_a/up.sql", sql}, {"1_a/metadata.toml", "run_in_transaction = false # index\n"}},
       "metadata.toml"},
  };
  for (const auto& [wrapped, bare, remedy] : cases) {
    CHECK_CONTAINS(migrate(wrapped), remedy);
    CHECK(migrate(bare).empty());
  }
  CHECK_CONTAINS(migrate({{"1.sql", "-- migrate:up transaction:false\n" + sql + sql}}),
                 "1.sql:2: ERROR");
  CHECK_CONTAINS(migrate({{"1.sql", "-- +goose NO TRANSACTION\n-- +goose Up\nbegin;"}}),
                 "1.sql: it leaves a transaction open");
  CHECK_CONTAINS(migrate({{"1.up.sql", sql}}, "tool: sqlx"), "-- no-transaction");

  const std::string local = "set local work_mem = '7MB'; call note(current_setting('work_mem'));";
  CHECK(migrate({{"1.sql", "-- no-transaction\n" + local}}) == "4MB");
  CHECK(migrate({{"V1__a.sql", local}, {"V1__a.sql.conf", "executeInTransaction=false"}}) == "4MB");
  CHECK(migrate({{"1.sql", "-- +goose NO TRANSACTION\n-- +goose Up\n-- +goose StatementBegin\n" +
                               local + "\n-- +goose StatementEnd\n" + local}}) == "7MB 4MB");
}

TEST_CASE_FIXTURE(Migrator,
                  "with no marker to go by, what cannot run in a transaction runs without") {
  for (const char* name : {"1.sql", "1.up.sql", "V1__a.sql", "1_a/migration.sql"})
    CHECK(migrate({{name, "call note('a'); create index concurrently on log (n); vacuum log"}}) ==
          "a");
  const std::string type = "create type mood as enum ('ok')";
  CHECK(migrate({{"1.sql", type},
                 {"2.sql", "alter type mood add value 'sad'; call note('sad'::mood::text)"}}) ==
        "sad");
  CHECK(migrate({{"1.sql", "call note('kept'); begin; call note('undone'); rollback;"}}) == "kept");
  CHECK(
      migrate({{"1.up.sql", type},
               {"2.up.sql",
                "alter type mood add value 'sad'; commit; begin; call note('sad'::mood::text)"}}) ==
      "sad");
}

TEST_CASE_FIXTURE(Migrator, "a marker counts only for the tool that has it") {
  const std::string markers =
      "-- Up migration\ncall note('a');\n-- Down migration\n-- migrate:down\n-- +goose Down\ncall "
      "note('b');";
  for (const char* name : {"1.up.sql", "V1__a.sql", "1_a/up.sql", "1_a/migration.sql"})
    CHECK(migrate({{name, markers}}) == "a b");
  CHECK(migrate({{"1.sql", "-- +migrate Up\n" + markers}}) == "a b");
  CHECK(migrate({{"1.sql", "-- Up migration of a\n-- Down migration: none\ncall note('a');"}}) ==
        "a");
  CHECK(migrate({{"1.sql", "select '\n-- migrate:up\n-- migrate:down\n'; call note('a');"}}) ==
        "a");

  const std::string loose = "-- up migration\ncall note('a');\n-- down migration\ncall note('b');";
  CHECK_CONTAINS(migrate({{"1.sql", loose}}),
                 "1.sql:3: this starts a down section for node-pg-migrate");
  CHECK(migrate({{"1.sql", loose}}, "tool: sqlx") == "a b");
  CHECK(migrate({{"1.sql", "call note('above');\n" + loose}}, "tool: node-pg-migrate") == "a");
  CHECK(migrate({{"1700000000000_a.sql", loose}}) == "a");
  CHECK_CONTAINS(migrate({{"1.sql", "select 1;\n-- +goose Down\n" + down}}),
                 "1.sql:1: goose runs no SQL");
  CHECK(migrate({{"unnumbered.sql", "-- migrate:up\ncall note('a');\n-- migrate:down\n" + down}}) ==
        "a");
  CHECK(migrate({{"unnumbered.sql", "select 1;\n-- migrate:down\n"}}) == "for psql");
}

TEST_CASE_FIXTURE(Migrator, "only a folder of no known tool may hold psql's input") {
  for (const char* text :
       {"select 1;\n\\set a 1\n", "select 1;\ncopy log (v) from stdin;\na\n\\.\n"}) {
    CHECK(migrate({{"1.sql", text}}) == "for psql");
    CHECK_CONTAINS(migrate({{"1.up.sql", text}}), "1.up.sql:2: ");
    CHECK_CONTAINS(migrate({{"1.up.sql", text}}), "`tool: psql`");
    CHECK(migrate({{"1.up.sql", text}}, "tool: psql") == "for psql");
  }
  CHECK_CONTAINS(migrate({{"1.sql", "select :'USER'"}}), "`tool: psql`");
  CHECK(migrate({{"V1__a.sql",
                  "call note('a');\ncopy log (v) from stdin;\nb'\n\\.\ncall note('c');"}}) ==
        "a b' c");
  CHECK_CONTAINS(migrate({{"V1__a.sql", "\ncopy log (n) from stdin;\nx\n\\.\n"}}),
                 "V1__a.sql:2: ERROR");
}

TEST_CASE_FIXTURE(Migrator, "Flyway's callbacks run in its order, session and transactions") {
  const std::string who = "call public.note(current_user || '.' || current_schema);";
  Files files{{"V1__a.sql", who + "set work_mem = '7MB'"},
              {"R__b.sql", "call public.note(current_setting('work_mem'))"},
              {"beforeMigrate.sql", "create schema app authorization owner; set search_path = app"},
              {"beforeEachMigrate__1.sql", who},
              {"beforeEachMigrate__2.sql", "set role owner; set local search_path = app"},
              {"afterEachMigrate.sql", "call public.note(current_schema)"},
              {"afterVersioned.sql", "call note('versioned')"},
              {"afterMigrate.sql", who}};
  CHECK(migrate(files) ==
        "postgres.public owner.app app versioned postgres.public 7MB app postgres.public");
  files["afterEachMigrate.sql"] = "\nnonsense";
  CHECK_CONTAINS(migrate(files), "afterEachMigrate.sql:2: ERROR");
  CHECK(migrate({{"V1__a.sql", "set role owner; set search_path = ''"}}).empty());
  CHECK_FALSE(leaves_state);
}

TEST_CASE_FIXTURE(Migrator, "what only the tool can run is refused") {
  const std::string sql = "call note('${a}{{b}}');";
  const std::vector<std::pair<Files, std::string>> cases{
      {{{"V1__a.sql", "\n" + sql}}, "V1__a.sql:2: the placeholder ${a}"},
      {{{"V1__a.sql", ""}, {"afterConnect.sql", ""}}, "only Flyway"},
      {{{"V1__a.sql", ""}, {"U2__b.sql", ""}}, "refinery would run it"},
      {{{"1.sql", sql}, {"tern.conf", ""}}, "1.sql:1: the placeholder {{b}}"},
      {{{"1.sql", "-- +goose Up\n-- +goose ENVSUB ON\n" + sql}}, "1.sql:2: `-- +goose ENVSUB ON`"},
      {{{"1.sql", "-- atlas:delimiter //\n"}, {"atlas.sum", ""}}, "atlas:delimiter"},
      {{{"1.sql", "# --- !Ups\n" + sql}}, "1.sql:1: this belongs to Play"},
      {{{"a.sql", "--liquibase formatted sql\n" + sql}}, "a.sql:1: this belongs to Liquibase"},
      {{{"1.sql", sql}, {"master.xml", "<databaseChangeLog>"}}, "Liquibase"},
      {{{"000001.sql", "--! Previous: -\n--! Hash: sha1:0\n"}}, "graphile-migrate"},
      {{{"current.sql", sql}, {"committed/000001.sql", ""}}, "graphile-migrate"},
      {{{"sqitch.plan", ""}, {"deploy/a.sql", sql}}, "Sqitch"},
      {{{"20240115120000_a.sql", ""}, {"20240301_b.sql", ""}}, "by number and after it by name"},
      {{{"01_a.sql", ""}, {"015_b.sql", ""}, {"02_c.sql", ""}}, "by number and after it by name"},
  };
  for (const auto& [files, cause] : cases) {
    const std::string message = migrate(files);
    CHECK_CONTAINS(message, cause);
    CHECK_CONTAINS(message, "`command:`");
  }
  CHECK(migrate({{"V1__a.sql", sql}}, "literal: true") == "${a}{{b}}");
  CHECK(migrate({{"V1__a.sql", sql}, {"V1__a.sql.conf", "placeholderReplacement=false"}}) ==
        "${a}{{b}}");
  CHECK_CONTAINS(migrate({{"1.sql", ""}}, "tool: alembic"), "`command:`");
  folder = "deploy";
  CHECK_CONTAINS(migrate({{"../sqitch.plan", ""}, {"a.sql", sql}}), "Sqitch");
}

TEST_CASE_FIXTURE(Migrator, "the tool decides the order, and where it starts") {
  Files files{{"20240115120000_a.sql", "call note('january')"},
              {"20240301_b.sql", "call note('march')"}};
  CHECK(migrate(files, "tool: Supabase") == "january march");
  CHECK(migrate(files, "tool: sqlx") == "march january");
  files["atlas.sum"] = "";
  CHECK(migrate(files) == "january march");
  files["20240201_checkpoint.sql"] = "-- atlas:checkpoint\n\ncall note('february')";
  CHECK(migrate(files) == "february march");

  files = {
      {"b.sql", "call note('b')--> statement-breakpoint\ncall note('c');--> statement-breakpoint"},
      {"a.sql", "call note('a')"},
      {"meta/_journal.json", R"({"entries": [{"tag": "b"}, {"tag": "a"}]})"}};
  CHECK(migrate(files) == "b c a");
  CHECK_FALSE(leaves_state);
  CHECK(migrate(files, "exclude: b.sql") == "a");
  files["b.sql"] = "commit";
  files["a.sql"] = "create index concurrently on log (n);--> statement-breakpoint\ncall note('a')";
  CHECK(migrate(files) == "a");
  CHECK(leaves_state);
  files.erase("a.sql");
  CHECK_CONTAINS(migrate(files), "_journal.json: a.sql is not in the folder");
  files["meta/_journal.json"] = "<<<<<<< HEAD";
  CHECK_CONTAINS(migrate(files), "restore Drizzle's journal");
}

TEST_CASE_FIXTURE(Migrator, "with no known tool, each migration starts as a new connection would") {
  CHECK(migrate(
            {{"1.sql",
              "create temp table log (v int); prepare p as select; set search_path = ''; set role "
              "owner"},
             {"2.sql", "prepare p as select; insert into log (v) values (current_user) -- no end"},
             {"3.sql", "set app.tenant = 1"},
             {"4.sql", "call note(coalesce(current_setting('app.tenant', true), 'unset'))"},
             {"5.sql", "do 'begin execute ''alter database test set work_mem = 777''; end'"},
             {"6.sql", "call note(current_setting('work_mem'))"}}) == "postgres unset 777kB");
}

TEST_CASE_FIXTURE(Migrator, "what a later migration could notice of the session is reported") {
  for (const char* sql :
       {"set role owner", "create temp table t ()", "prepare p as select", "set app.a = 1",
        "select set_config('app.a', '1', true)", "alter database test set work_mem = 777"}) {
    CAPTURE(sql);
    CHECK(migrate({{"1.up.sql", sql}}).empty());
    CHECK(leaves_state);
  }
  CHECK(migrate({{"1.up.sql",
                  "set timezone = 'UTC'; set local work_mem = 777; create temp table t () on "
                  "commit drop"}})
            .empty());
  CHECK_FALSE(leaves_state);
}

TEST_CASE_FIXTURE(Migrator, "an error names its line, whatever stands before it") {
  const std::vector<std::string> pieces{"select 'é;\n;';",
                                        "-- a; 'comment\n",
                                        "\n",
                                        "/* a;\n /* b */ ; */",
                                        "select $x$;\n$$;$x$;",
                                        ";",
                                        "select E'\\';';",
                                        "do $$ begin perform 1; end $$;\n",
                                        "select 1 as \";\";",
                                        "commit;",
                                        "begin;"};
  std::mt19937 random(6);
  for (int round = 0; round < 40; ++round) {
    std::string text;
    for (size_t count = random() % 8; count > 0; --count) text += pieces[random() % pieces.size()];
    const auto line = 1 + std::count(text.begin(), text.end(), '\n');
    text += round % 2 == 0 ? "select 1 / 0;\nselect 1;" : "select nonsense;\nselect 1;";
    const std::string name = round % 4 < 2 ? "1.sql" : "1.up.sql";
    CAPTURE(text);
    CHECK_CONTAINS(migrate({{name, text}}), fmt::format("{}:{}: ERROR", name, line));
  }
  CHECK_CONTAINS(migrate({{"1.sql", "select 1;\n/* never closed\nselect 2;"}}), "1.sql:2: ERROR");
  CHECK_CONTAINS(
      migrate(
          {{"1.sql",
            "create table t (n int unique initially deferred); insert into t values (1), (1)"}}),
      "1.sql: at its commit: ERROR:  duplicate key");
  CHECK_CONTAINS(migrate({{"1.sql", "create extension no_such"}}), "extensions: [no_such]");
  if (migrate({{"1.sql", "call note(current_setting('server_version_num'))"}}) >= "14") {
    CHECK(migrate({{"1.sql",
                    "vacuum log; create function f() returns text begin atomic select 1;\n"
                    "select case when true then 'a' end; end; call note(f())"}}) == "a");
  }
}

}  // namespace
}  // namespace mayfly::testing
