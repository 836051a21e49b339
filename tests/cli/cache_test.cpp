#include "snapshot/cache.hpp"

#include "support/cached.hpp"

namespace mayfly::testing {
namespace {

TEST_CASE_FIXTURE(Cached, "a change to any file that is read rebuilds, and is named") {
  write("mayfly.yaml", "fixtures: [db/main.sql, rows]");
  write("db/main.sql", "create table n (n int); insert into n values (1);\n\\ir a.sql\n");
  write("db/a.sql", "insert into n values (10);\n\\i db/b.sql\n");
  write("db/b.sql", "create view t as select sum(n) from n;\n\\copy n (n) from 'c d.txt'\n");
  write("c d.txt", "100\n");
  write("rows/n.csv", "n\n1000\n");
  CHECK(start() == "miss 1111");
  CHECK(said.empty());
  CHECK(start() == "hit 1111");
  for (const auto& [file, result] :
       std::vector<std::pair<std::string, std::string>>{{"c d.txt", "1211"},
                                                        {"db/a.sql", "1221"},
                                                        {"db/main.sql", "1222"},
                                                        {"rows/n.csv", "2222"}}) {
    alter(file, "1", "2");
    CHECK(start() == "miss " + result);
    CHECK(said == fmt::format("mayfly: rebuilding: {} changed\n", file));
    CHECK(json("r.json", "/seconds/initdb") == "0.0");
  }
  CHECK(start() == "hit 2222");
  CHECK(start({"-c", "work_mem=5MB"}) == "miss 2222");
  CHECK(said == "mayfly: rebuilding: the settings changed\n");
}

TEST_CASE_FIXTURE(Cached, "a stale include is found in a snapshot that is built upon") {
  write("m/1.sql", "\\i view.sql");
  write("view.sql", "create view t as select 1");
  CHECK(start({"--fixture", "m"}) == "miss 1");
  write("m/2.sql", "create table u ()");
  CHECK(start({"--fixture", "m"}) == "miss 1");
  alter("view.sql", "1", "2");
  CHECK(start({"--fixture", "m"}) == "miss 2");
}

TEST_CASE_FIXTURE(Cached, "what cannot be known runs every time, after cached steps") {
  const std::string counted = "- command: echo >> cached\n  inputs: a.sql\n";
  write("mayfly.yaml", "fixtures:\n" + counted + "- a.sql\n- b.sql");
  write("a.sql", "create table t as select 1");
  write("b.sql", "\\! echo >> uncached");
  for (int run = 0; run < 2; ++run) {
    CHECK(start() == "miss 1");
    CHECK_CONTAINS(said, "b.sql:1: it runs a shell command, so it runs every time");
  }
  CHECK(read_file(path() / "cached") == "\n");
  CHECK(read_file(path() / "uncached") == "\n\n");
}

TEST_CASE_FIXTURE(Cached, "a fixture that changes while it loads is not cached") {
  write("mayfly.yaml", "fixtures: [{command: sed -i s/1/2/ a.sql, inputs: mayfly.yaml}, a.sql]");
  write("a.sql", "create table t as select 1");
  const size_t before = snapshots();
  CHECK(start() == "miss 2");
  CHECK(snapshots() == before);
}

TEST_CASE_FIXTURE(Cached, "a file that changes and changes back during a build poisons nothing") {
  const std::string swap = "- {command: 'test -e once || echo 2 > n.txt', inputs: mayfly.yaml}\n";
  const std::string back = "- {command: 'echo 1 > n.txt; touch once', inputs: mayfly.yaml}\n";
  write("a.sql", "\\copy t from n.txt\n");
  for (const char* load : {"- {csv: n.txt, table: t, header: false}\n", "- a.sql\n"}) {
    write("mayfly.yaml", "fixtures:\n- sql: create table t (n int)\n" + swap + load + back);
    write("n.txt", "1\n");
    fs::remove(path() / "once");
    CHECK(start() == "miss 2");
    CHECK_CONTAINS(said, "n.txt changed while");
    CHECK(start() == "miss 1");
  }
}

TEST_CASE_FIXTURE(Cached, "an appended step sees what it would see in a full build") {
  for (const auto& [first, second] : std::vector<std::pair<std::string, std::string>>{
           {"alter system set timezone = 'Asia/Tokyo'", "select current_setting('timezone')"},
           {"alter role app nosuperuser", "select current_setting('is_superuser')"},
           {"create table big as select generate_series(1, 9000)",
            "select reltuples, (select count(*) from pg_stats where tablename = 'big') from "
            "pg_class where relname = 'big'"}}) {
    CAPTURE(first);
    std::vector<std::string> options{"--user", "app", "--no-superuser", "--fixture",
                                     write("a.sql", first)};
    REQUIRE(query("select 1", options) == "1");
    options.insert(options.end(), {"--fixture", write("b.sql", "create table t as " + second)});
    const std::string appended = query("table t", options);
    options.emplace_back("--no-cache");
    CHECK(appended == query("table t", options));
  }
}

TEST_CASE_FIXTURE(Cached, "no snapshot cuts a migration tool's session short") {
  write("mayfly.yaml", "fixtures: [m]");
  // It is large enough for a snapshot to be wanted after it.
  write("m/1_a.sql", "-- migrate:up\nset work_mem = 777; -- " + std::string(200000, 'x') +
                         "\n-- migrate:down\n");
  REQUIRE(query("select 1") == "1");
  write(
      "m/2_b.sql",
      "-- migrate:up\ncreate table t as select 1, current_setting('work_mem');\n-- migrate:down\n");
  CHECK(start() == "miss 1|777kB");
  alter("m/2_b.sql", "select 1", "select 2");
  CHECK(start() == "miss 2|777kB");
  CHECK(start() == "hit 2|777kB");
}

TEST_CASE_FIXTURE(Cached, "further databases are cached by their own reads and their own time") {
  write("mayfly.yaml", R"(fixtures: [sql: create view t as select 1]
databases:
  other:
    fixtures: [a.sql, command: [sh, seed.sh]]
)");
  write("a.sql", "\\i b.sql");
  write("b.sql", "create view u as select 1");
  write("seed.sh", "psql -Xc 'create view v as select 10'");
  const auto other = [&] {
    const Outcome outcome = shell(
        "mayfly run --cache-max-age 0 --json r.json -- psql -XAtc 'select * from u, v' other");
    return outcome.output + json("r.json", "/cache");
  };
  CHECK(other() == "1|10\nmiss");
  CHECK(other() == "1|10\nhit");
  alter("b.sql", "1", "2");
  CHECK(other() == "2|10\nmiss");
  alter("seed.sh", "view v as select 1", "table v as select 2");
  CHECK(other() == "2|20\nmiss");
  CHECK(other() == "2|20\nmiss");
}

TEST_CASE_FIXTURE(Project, "root leaves the cache in a user's home alone") {
  if (geteuid() != 0) return;
  fs::create_directory(path() / "home");
  REQUIRE(chown((path() / "home").c_str(), 65534, 65534) == 0);
  const std::string list =
      "unset MAYFLY_CACHE_DIR XDG_CACHE_HOME; HOME=$PWD/home mayfly cache list";
  CHECK_FALSE(shell(list).output.contains(path().string()));
  REQUIRE(chown((path() / "home").c_str(), 0, 0) == 0);
  CHECK_CONTAINS(shell(list).output, (path() / "home/.cache/mayfly").string());
}

TEST_CASE_FIXTURE(Cached, "new migrations build on the snapshot, and give what a full build does") {
  // The random value shows whether the first step ran again.
  write("m/1.sql", "create table t as select random(); -- " + std::string(200000, 'x'));
  write("m/2.sql",
        "create table u (a int); alter database test set search_path = s, public; create schema s");
  write("mayfly.yaml", "fixtures: [m]");
  const std::string first = start();
  write("m/3.sql", "create table v (b int); alter table u add c int");
  CHECK(start() == first);
  CHECK(said == "mayfly: rebuilding: m/3.sql is new\n");
  const std::string dump = " -- pg_dump -sC | grep -v restrict";
  CHECK_CONTAINS(shell("mayfly run" + dump).output, "CREATE TABLE s.v");
  CHECK(shell("mayfly run" + dump).output == shell("mayfly run --no-cache" + dump).output);

  // The first edit leaves a snapshot of the steps before it, for the next.
  alter("m/2.sql", "a int", "x int");
  const std::string second = start();
  alter("m/2.sql", "x int", "y int");
  CHECK(second != first);
  CHECK(start() == second);
}

TEST_CASE_FIXTURE(Cached, "only a snapshot that may hold the time expires") {
  write("schema.sql", "create table t (n int, at timestamptz default now())");
  write("t.csv", "n\n1\n");
  CHECK(start({"--fixture", "schema.sql"}) == "miss ");
  CHECK(start({"--fixture", "schema.sql", "--cache-max-age", "0"}) == "hit ");
  write("mayfly.yaml", "fixtures: [schema.sql, t.csv]");
  const std::string first = start();
  CHECK(start({"--cache-max-age", "1d"}) == replace_all(first, "miss", "hit"));
  const std::string fresh = start({"--cache-max-age", "0"});
  CHECK(fresh.starts_with("miss"));
  CHECK(fresh != first);
  CHECK_CONTAINS(said, "rebuilding: t.csv may store the present time");

  const auto expires = [&](const std::string& file, const std::string& text) {
    std::vector<std::string> options{"--cache-max-age", "0",         "--fixture",
                                     "schema.sql",      "--fixture", write(file, text)};
    start(options);
    return start(options).starts_with("miss");
  };
  const std::string dump = "-- PostgreSQL database dump\ncopy public.t ";
  CHECK_FALSE(expires("t.csv", "n,at\n1,2001-01-01\n"));
  CHECK_FALSE(expires("data.sql", dump + "(n, at) from stdin;\n1\t2001-01-01\n"));
  CHECK(expires("data.sql", dump + "(n) from stdin;\n1\n"));
  write("schema.sql", R"(create table t (at date);
      create function f() returns trigger as 'begin new.at = now(); return new; end' language plpgsql;
      create trigger f before insert on t for each row execute function f())");
  CHECK(expires("t.csv", "at\n2001-01-01\n"));
  write("schema.sql", "create table t (at date)");
  CHECK(expires("t.csv", "at\ntoday\n"));
}

TEST_CASE_FIXTURE(Cached, "a cache and a project that are moved, with new times, still hit") {
  write("a/mayfly.yaml", "fixtures: [m, rows, {command: 'true', inputs: [m]}]");
  write("a/m/1.sql", "\\ir ../table.sql");
  write("a/table.sql", "create table t (n int)");
  write("a/rows/t.yml", "- n: 1");
  CHECK(start({"--config", "a/mayfly.yaml"}) == "miss 1");
  REQUIRE(shell("mkdir b; cp -r cache a/* b; rm -r cache a; find b -exec touch -d 2001-01-01 {} +")
              .status == 0);
  CHECK(start({"--config", path() / "b/mayfly.yaml", "--cache-dir", "b/cache", "--cache-max-age",
               "1d"}) == "hit 1");
}

TEST_CASE_FIXTURE(Cached, "mayfly cache lists, prunes the least recently used, and clears") {
  write("cache/notes.txt", "the user's");
  for (const char* name : {"a", "b", "a"}) {
    start({"--fixture",
           write(fmt::format("{}.sql", name), fmt::format("create table t ({} int)", name))
               .filename()});
  }
  const std::string listed = mayfly({"cache", "list"}).output;
  CHECK_CONTAINS(listed, "initdb");
  CHECK_CONTAINS(listed, "database test: b.sql");
  CHECK(listed.find("a.sql") < listed.find("b.sql"));
  CHECK_CONTAINS(listed, "4 snapshots");

  CHECK_CONTAINS(mayfly({"cache", "prune"}).output, "removed 0 snapshots");
  const auto entries = snapshot::Cache({cache}).entries();
  const std::string room_for_two = std::to_string(entries[0].bytes + entries[1].bytes);
  CHECK_CONTAINS(mayfly({"cache", "prune", "--cache-limit", room_for_two}).output,
                 "removed 2 snapshots");
  CHECK(start({"--fixture", "a.sql"}) == "hit ");
  CHECK(start({"--fixture", "b.sql", "--cache-limit", "1", "--database", "c"}) == "miss ");
  CHECK(snapshots() == 1);
  CHECK_CONTAINS(mayfly({"cache", "clear"}).output, "removed 1 snapshot,");
  CHECK(list_names(cache) == std::vector<std::string>{"mayfly.lock", "notes.txt"});
  CHECK_CONTAINS(mayfly({"cache", "purge"}).errors, "use list, prune or clear");
}

TEST_CASE_FIXTURE(Project, "with no usable cache folder, a run goes on uncached") {
  write("file", "");
  const Outcome outcome = mayfly({"run", "--cache-dir", "file/cache", "--json", "r.json", "true"});
  CHECK(outcome.status == 0);
  CHECK_CONTAINS(outcome.errors, "not caching in file/cache");
  CHECK(json("r.json", "/cache") == "off");
}

}  // namespace
}  // namespace mayfly::testing
