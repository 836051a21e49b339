#include "support/project.hpp"

namespace mayfly::testing {
namespace {

/// Its snapshot is cached, so each run restores files at their first use.
struct Seeded : Project {
  Seeded() {
    write("mayfly.yaml", "fixtures: [f.sql]\n");
    write("f.sql", R"(
      CREATE TABLE a AS SELECT i, md5(i::text) FROM generate_series(1, 20000) i;
      CREATE INDEX ON a (i);
      CREATE TABLE b AS TABLE a;
      CREATE UNLOGGED TABLE c AS TABLE a;
      CREATE VIEW sums AS SELECT (SELECT sum(i) FROM a) + (SELECT sum(i) FROM b) + (SELECT sum(i) FROM c);)");
    REQUIRE(mayfly({"run", "true"}).status == 0);
  }

  /// The output of a script, in which `ask` runs SQL and $DATA is the data directory.
  [[nodiscard]] std::string script(const std::string& text,
                                   std::vector<std::string> options = {}) const {
    options.insert(options.begin(), "run");
    options.insert(
        options.end(),
        {"--", "sh", "-ec",
         R"(ask() { psql -XAtq -v ON_ERROR_STOP=1 -c "$@"; }; DATA=$(ask 'SHOW data_directory'); )" +
             text});
    const Outcome outcome = mayfly(options);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);
    return std::string(trim(outcome.output));
  }
};

const std::string all_sums = "600030000";

TEST_CASE_FIXTURE(Seeded,
                  "a table's file appears when it is first used, or with --full-copy at once") {
  const std::string look = R"sh(
    file=$DATA/$(ask "SELECT pg_relation_filepath('a')")
    test -e "$file" && echo before; ask 'TABLE sums'; test -e "$file" && echo after)sh";
  CHECK(script(look) == all_sums + "\nafter");
  CHECK(script(look, {"--full-copy"}) == "before\n" + all_sums + "\nafter");
}

TEST_CASE_FIXTURE(Seeded, "the server cannot tell that files were missing") {
  for (
      const char* question : {
          R"sh(ask "SELECT pg_relation_size('a'), pg_total_relation_size('b')")sh",
          R"sh(ask "SELECT pg_database_size('template0')")sh",
          R"sh(ask "SELECT count(*) FROM pg_ls_dir('$DATA/base/1/.')")sh",
          R"sh(ask "SELECT md5(pg_read_binary_file('./' || pg_relation_filepath('b')))")sh",
          R"sh(ask "CREATE TABLE n (n int); COPY n FROM PROGRAM 'ls base/1 | wc -l'; TABLE n")sh",
          R"sh(ask 'CREATE DATABASE copy TEMPLATE test' -d postgres; ask 'TABLE sums' -d copy)sh",
          R"sh(ask 'TRUNCATE a' -c CHECKPOINT -c 'VACUUM FULL b' -c 'SELECT count(*) FROM a' -c 'SELECT sum(i) FROM b')sh",
          R"sh(file=$(ask "SELECT pg_relation_filepath('b')"); ask 'DROP TABLE b CASCADE' -c CHECKPOINT
                ask "SELECT pg_stat_file('$file', true) IS NULL")sh",
          R"sh(for i in 1 2 3 4 5 6; do ask 'TABLE sums' & done; wait)sh",
      }) {
    INFO(std::string(question));
    const std::string answer = script(question);
    CHECK_FALSE(answer.empty());
    CHECK(answer == script(question, {"--full-copy"}));
  }
}

TEST_CASE_FIXTURE(Seeded, "a base backup holds the files that no one has used") {
  CHECK(script(R"sh(
    pg_basebackup -D backup --checkpoint=fast --no-sync
    file=$(ask "SELECT pg_relation_filepath('b')")
    cmp "backup/$file" "$DATA/$file" && wc -c <"backup/$file")sh") ==
        query("SELECT pg_relation_size('b')"));
}

TEST_CASE_FIXTURE(Seeded, "a kept run holds every file") {
  const TempFolder storage;
  const Outcome outcome =
      mayfly({"run", "--keep-on-failure", "--storage=disk", "--disk-dir", storage.path(), "false"});
  REQUIRE(outcome.status == 1);
  const fs::path data = storage.path() / list_names(storage.path()).at(0) / "data";
  CHECK(std::to_string(fs::file_size(data / query("SELECT pg_relation_filepath('b')"))) ==
        query("SELECT pg_relation_size('b')"));
}

TEST_CASE_FIXTURE(Seeded, "clearing the cache does not disturb a run") {
  use_own_cache();
  REQUIRE(mayfly({"run", "true"}).status == 0);
  CHECK(script("mayfly cache clear >/dev/null; ask 'TABLE sums'; mayfly exec --fresh -- psql -XAtc "
               "'TABLE sums'") == all_sums + "\n" + all_sums);
}

TEST_CASE_FIXTURE(Seeded, "a storage that fills in mid-copy fails the query, and loses nothing") {
  const TempFolder small;
  if (run({"unshare", "--mount", "mount", "-t", "tmpfs", "none", small.path()}).status != 0) {
    return say_skipped("cannot mount a tmpfs");
  }
  write("test.sh", R"sh(
    psql -XAtc 'SELECT sum(i) FROM a' >/dev/null
    head -c 500000 /dev/zero >"$1/spare"; cat /dev/zero >"$1/filler" 2>/dev/null; rm "$1/spare"
    psql -XAtc 'SELECT sum(i) FROM b' 2>&1 | grep -o 'No space left on device'
    rm "$1/filler"; psql -XAtc 'TABLE sums')sh");
  const Outcome outcome = run(
      {"unshare", "--mount", "sh", "-c",
       R"(mount -t tmpfs -o size=64m none "$0" && mayfly run --storage tmpfs --tmpfs-dir "$0" -- sh test.sh "$0")",
       small.path()});
  CHECK_MESSAGE(outcome.output == "No space left on device\n" + all_sums + "\n", outcome.errors);
}

TEST_CASE_FIXTURE(Seeded, "damage that is found late fails the run, and the next one rebuilds") {
  const fs::path cache = use_own_cache();
  REQUIRE(mayfly({"run", "true"}).status == 0);
  // The snapshot is overwritten where it is, after the start has checked it.
  write("test.sh", R"sh(
    for file in "$1"/*.snapshot; do
      python3 -c 'import sys; f = open(sys.argv[1], "r+b"); text = f.read(); f.seek(0); f.write(text.replace(b"c4ca4238a0b9", b"xxxxxxxxxxxx"))' "$file"
    done
    psql -XAtc 'SELECT md5 FROM b WHERE i = 1')sh");
  const Outcome outcome = mayfly({"run", "sh", "test.sh", cache});
  CHECK(outcome.output == "");
  CHECK(outcome.status == 125);
  CHECK_CONTAINS(outcome.errors, "damaged");
  CHECK(query("SELECT md5 FROM b WHERE i = 1") == "c4ca4238a0b923820dcc509a6f75849b");
}

/// An installation whose `postgres` is a script that runs `lines`, and then the real one.
std::string behind_script(const Project& project, const std::string& lines) {
  const fs::path real = project.query("SELECT setting FROM pg_config WHERE name = 'BINDIR'");
  const fs::path bin = project.path() / "pg/bin";
  fs::create_directories(bin);
  for (const auto& name : list_names(real)) {
    if (name != "postgres") fs::create_symlink(real / name, bin / name);
  }
  fs::permissions(
      project.write(bin / "postgres", fmt::format("#!/bin/sh\n{}\nexec {} \"$@\"\n", lines,
                                                  shell_quote((real / "postgres").string()))),
      fs::perms::all);
  return bin;
}

TEST_CASE_FIXTURE(Project, "a server that does not load the libraries gets the full copy") {
  const std::string bin = behind_script(*this, "unset LD_PRELOAD");
  write("f.sql", "CREATE TABLE t AS SELECT 7");
  use_own_cache();
  for (int run = 0; run < 2; ++run)
    CHECK(query("TABLE t", {"--pg", bin, "--fixture=f.sql"}) == "7");
  const Outcome reset =
      mayfly({"run", "--pg", bin, "--fixture=f.sql", "--gateway", "--", "sh", "-ec", R"(
    for round in 1 2; do psql -XqAt -c 'INSERT INTO t VALUES (8)' -c 'SELECT mayfly_reset()'; done
    psql -XAt -c 'TABLE t')"});
  CHECK(reset.output == "test\ntest\n7\n");
}

TEST_CASE_FIXTURE(Project, "a server that fails while the command is starting ends the run") {
  const fs::path extra = write("extra", "");
  fs::permissions(extra, fs::perms::all);
  const std::string bin = behind_script(*this, ". " + shell_quote(extra.string()));
  use_own_cache();
  for (int run = 0; run < 2; ++run) CHECK(query("SELECT 7", {"--pg", bin}) == "7");
  write("extra", R"(set -- "$@" -c nonsense=1)");
  const Outcome failed = mayfly({"run", "--pg", bin, "--", "sleep", "600"});
  CHECK(failed.status == 125);
  CHECK_CONTAINS(failed.errors, "did not start");
  CHECK_CONTAINS(failed.errors, "nonsense");
}

}  // namespace
}  // namespace mayfly::testing
