#include <sys/stat.h>

#include "postgres/installation.hpp"
#include "support/sandboxes.hpp"
#include "support/traces.hpp"

namespace mayfly::testing {
namespace {

TEST_CASE_FIXTURE(Project, "the host's locale and time zone do not reach the server") {
  for (const char* locale : {"de_DE.UTF-8", "xx_YY.nonsense"}) {
    environment["LC_ALL"] = environment["LANG"] = locale;
    environment["LANGUAGE"] = "de";
    environment["TZ"] = "Asia/Tokyo";
    CHECK(query("select current_setting('TimeZone'), datcollate, current_setting('DateStyle'),"
                " pg_encoding_to_char(encoding) from pg_database where datname = 'test'",
                {"--no-cache"}) == "UTC|C.UTF-8|ISO, MDY|UTF8");
  }
  CHECK_CONTAINS(refusal({"--locale", "xx_YY"}), "locale -a");
}

TEST_CASE_FIXTURE(Project, "inherited variables steer nothing to another server") {
  const sandbox::Sandbox decoy(seeded_with("create table untouched ()"));
  for (const auto& [name, value] : decoy.variables()) environment[name] = value;
  write("services", fmt::format("[decoy]\nport={}\n", decoy.endpoint().port));
  environment.insert({{"PGHOSTADDR", "127.0.0.1"},
                      {"PGSERVICE", "decoy"},
                      {"PGSERVICEFILE", path() / "services"},
                      {"PGDATA", decoy.cluster().data()},
                      {"PGTARGETSESSIONATTRS", "standby"},
                      {"PGCHANNELBINDING", "require"},
                      {"PGGSSENCMODE", "require"}});
  environment["PGSSLMODE"] = "require";
  write("seed.sql", "create table seeded ()");
  CHECK(query("create table made (); select count(*) from seeded",
              {"--no-cache", "--fixture=seed.sql"}) == "0");
  CHECK(postgres::Connection(decoy.endpoint())
            .query("select tablename from pg_tables where schemaname = 'public'") ==
        postgres::Rows{{"untouched"}});
}

TEST_CASE_FIXTURE(WatchedProject, "long paths, spaces, commas and quotes are only paths") {
  const fs::path neighbour = disk.write("odd/precious", "");
  for (const std::string& name :
       {std::string("odd name, 'it\"s' $HOME é"), std::string(150, 'x')}) {
    CAPTURE(name);
    const fs::path folder = disk.path() / name;
    fs::create_directory(folder);
    environment["TMPDIR"] = folder;
    environment["MAYFLY_CACHE_DIR"] = path() / name / "cache";
    const fs::path seed = write(name + "/seed.sql", "create table t as select 42");
    CHECK(query("table t", {"--storage=disk", "--fixture", seed}) == "42");
    CHECK(mayfly({"run", "--storage=disk", "--socket", "--fixture", seed, "--", "sh", "-c",
                  R"(mayfly exec --fresh -- sh -c 'psql -XAt "$DATABASE_URL" -c "table t"')"})
              .output == "42\n");
    CHECK(list_names(folder).empty());
  }
  CHECK(fs::exists(neighbour));
}

TEST_CASE_FIXTURE(WatchedProject, "any umask and closed streams will do") {
  write("seed.sql", "create table t as select 42");
  const std::string run_it =
      shell_join(command("run", {"--fixture=seed.sql", "--", "psql", "-XAtc", "table t"}));
  for (const char* mask : {"0777", "0"}) {
    remove_tree(use_own_cache());
    CHECK(shell(fmt::format("umask {}; {} && {}", mask, run_it, run_it)).output == "42\n42\n");
  }
  remove_tree(use_own_cache());
  CHECK(shell(run_it + " -o answer <&- >&- 2>&-").status == 0);
  CHECK(read_file(path() / "answer") == "42\n");
  check_nothing_is_left();
}

TEST_CASE_FIXTURE(Project, "with no home it runs uncached") {
  for (const char* name : {"HOME", "XDG_CACHE_HOME", "MAYFLY_CACHE_DIR"}) environment.erase(name);
  CHECK(query("select 1", {"--json=r.json"}) == "1");
  CHECK(json("r.json", "/cache") == "off");
}

TEST_CASE_FIXTURE(Project, "names and passwords stay text") {
  for (const std::string name : {"a'b\"c %41@/\\ é;--", "dbname=x host=y", "-n"}) {
    CAPTURE(name);
    write("seed.sql", "create table t as select user");
    const Outcome outcome =
        mayfly({"run", "--database=" + name, "--user=" + name, "--password=" + name,
                "--no-superuser", "--fixture=seed.sql", "--", "sh", "-ec", R"(
           psql -XAt "$DATABASE_URL" -c 'select current_database()'; psql -XAtc 'table t'
           mayfly exec --fresh -- psql -XAtc 'select user')"});
    CHECK_MESSAGE(outcome.output == fmt::format("{0}\n{0}\n{0}\n", name), outcome.errors);
  }
}

TEST_CASE_FIXTURE(Project, "postgres and template1 can be the tests' database") {
  write("seed.sql", "create table t as select 42");
  for (const char* name : {"postgres", "template1"}) {
    for (const char* setting : {"autovacuum=off", "autovacuum=on"}) {
      const Outcome outcome =
          mayfly({"run", "--database", name, "-c", setting, "--fixture=seed.sql", "mayfly", "exec",
                  "--fresh", "psql", "-XAtc", "table t"});
      CHECK_MESSAGE(outcome.output == "42\n", outcome.errors);
    }
  }
}

TEST_CASE_FIXTURE(Project, "settings that the fixtures make cannot lock mayfly out") {
  write("seed.sql", R"(create table t as select 42;
      alter role postgres set default_transaction_read_only = on;
      alter role postgres set statement_timeout = '1min';
      alter database test set search_path = nowhere)");
  const Outcome outcome = mayfly({"run", "--password=é", "--fixture=seed.sql", "mayfly", "exec",
                                  "--fresh", "psql", "-XAtc", "table public.t"});
  CHECK_MESSAGE(outcome.output == "42\n", outcome.errors);
}

TEST_CASE_FIXTURE(Project, "a tablespace, which every run would share, is refused") {
  const TempFolder space;
  give_to(unprivileged_account(), space.path());
  write("seed.sql", fmt::format("create tablespace s location '{}'", space.path().string()));
  CHECK_CONTAINS(refusal({"--fixture=seed.sql"}), "CREATE TABLESPACE");
}

TEST_CASE_FIXTURE(Project, "a missing or client-only PostgreSQL is named with the remedy") {
  write("client/bin/psql", "");
  CHECK_CONTAINS(refusal({"--pg", "client/bin"}), "the folder that holds postgres and initdb");
  CHECK_CONTAINS(refusal({"--pg", "99"}), "apt install postgresql");
}

TEST_CASE_FIXTURE(Project, "root can keep fixtures, programs and data below a closed folder") {
  if (geteuid() != 0 || !can_pass_closed_folders()) {
    return say_skipped("this needs root with CAP_DAC_READ_SEARCH");
  }
  // PostgreSQL finds its other folders from that of its programs.
  const postgres::Installation real =
      postgres::find_installation(inherited_variable("MAYFLY_PG").value_or(""));
  const auto moved = [&](const fs::path& original) { return path() / original.relative_path(); };
  fs::create_directories(moved(real.bin));
  for (const char* program : {"postgres", "initdb", "pg_resetwal", "psql"}) {
    fs::copy_file(real.bin / program, moved(real.bin) / program);
  }
  for (const auto& folder : {real.share, real.bin.parent_path() / "lib"}) {
    fs::create_directories(moved(folder).parent_path());
    fs::create_directory_symlink(folder, moved(folder));
  }
  write("seed.sql", "create table t as select 42");
  chmod(path().c_str(), 0700);
  CHECK(query("table t", {"--pg", moved(real.bin), "--storage=disk", "--disk-dir=.", "--no-cache",
                          "--fixture=seed.sql"}) == "42");
  CHECK_CONTAINS(
      shell("setpriv --bounding-set=-dac_read_search mayfly run --storage=disk --disk-dir=. true")
          .errors,
      "chmod o+x");
}

TEST_CASE_FIXTURE(WatchedProject, "--keep-on-failure says how to open and remove what it kept") {
  CHECK(run(command("run", {"--keep-on-failure", "true"})).status == 0);
  CHECK(list_names(tmpfs.path()).empty());
  const Outcome failed = run(command(
      "run", {"--keep-on-failure", "psql", "-c", "create table t as select 42", "-c", "nonsense"}));
  CHECK(failed.status == 1);
  CHECK(run(command("run", {"true"})).status == 0);
  const auto advice = [&](const std::string& label) {
    const size_t at = failed.errors.find("  " + label + ":");
    REQUIRE_MESSAGE(at != std::string::npos, failed.errors);
    return split(failed.errors.substr(at + label.size() + 3), '\n').front();
  };
  {
    Launch server = launch({"sh", "-c", "exec " + advice("start")});
    server.stop_signal = SIGINT;
    const Process opened(server);
    CHECK(eventually([&] { return shell(advice("open") + " -XAtc 'table t'").output == "42\n"; }));
  }
  CHECK(shell(advice("remove")).status == 0);
  check_nothing_is_left();
}

}  // namespace
}  // namespace mayfly::testing
