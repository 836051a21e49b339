#include "builder/reads.hpp"
#include "os/file_digest.hpp"
#include "os/listener.hpp"
#include "probe/programs.hpp"
#include "support/cached.hpp"

namespace mayfly::testing {
namespace {

/// Projects whose table `t` holds the number in data/n.
struct Reading : Cached {
  Reading() {
    // The server may run as another user.
    fs::permissions(path(), fs::perms::others_exec, fs::perm_options::add);
    write("data/n", "1\n");
  }

  void use_command(const std::string& script, const std::string& keys = "") const {
    write("seed.sh", script);
    write("mayfly.yaml", "fixtures:\n- command: [sh, seed.sh]\n  " + keys + "\n");
  }

  void check_follows_file() {
    write("data/n", "1\n");
    CHECK(start() == "miss 1");
    CHECK_MESSAGE(start() == "hit 1", said);
    alter("data/n", "1", "2");
    CHECK(start() == "miss 2");
  }

  static constexpr const char* store = "psql -Xc \"create view t as select $n\"";
};

TEST_CASE_FIXTURE(Reading, "a script is cached by what psql and the server really read") {
  write("mayfly.yaml", "fixtures: [a.sql]");
  fs::create_directory_symlink("data", path() / "link");
  for (const char* sql : {
           "\\copy t from 'data/n'(format csv)",
           "\\cd link\n\\copy t from n",
           "select format('copy t from %L', 'HERE/data/' || 'n') \\gexec",
           "\\set f 'HERE/data/n'\ncopy t from :'f'",
           ("do $$ begin execute 'insert into t select pg_read' || '_file(''HERE/link/n'')::int'; "
            "end $$"),
       }) {
    CAPTURE(sql);
    write("a.sql", "create table t (n int);\n" + replace_all(sql, "HERE", path().string()));
    check_follows_file();
  }
}

TEST_CASE_FIXTURE(Reading, "a file that was looked for, and a folder that was listed, count") {
  write("mayfly.yaml", "fixtures: [a.sql]");
  write("a.sql", fmt::format("create table t as select count(*) from pg_ls_dir('{}/data');\n"
                             "\\set ON_ERROR_STOP off\n\\i local.sql\n",
                             path().string()));
  CHECK(start() == "miss 1");
  CHECK(start() == "hit 1");
  write("data/more", "");
  CHECK(start() == "miss 2");
  write("local.sql", "update t set count = 7");
  CHECK(start() == "miss 7");
  CHECK(said == "mayfly: rebuilding: local.sql is new\n");
}

TEST_CASE_FIXTURE(TempFolder, "a list of Python's modules depends on the folder's entries alone") {
  const auto modules = [&] {
    return builder::current_digest({snapshot::Read::Kind::modules}, path() / "site",
                                   DigestMemory(fs::path()));
  };
  write("site/a.py", "");
  const Digest without = modules();
  write("site/LICENSE", "");
  CHECK(modules() == without);
  fs::create_directory_symlink("../package", path() / "site/linked");
  const Digest dangling = modules();
  CHECK(dangling != without);
  write("package/__init__.py", "");
  CHECK(modules() == dangling);
}

TEST_CASE_FIXTURE(Reading, "equal scripts in two places include their own neighbours") {
  for (const char* folder : {"1", "2"}) {
    write(fmt::format("{}/a.sql", folder), "\\ir b.sql");
    write(fmt::format("{}/b.sql", folder), fmt::format("create table t as select {}", folder));
  }
  CHECK(start({"--fixture", "1/a.sql"}) == "miss 1");
  CHECK(start({"--fixture", "2/a.sql"}) == "miss 2");
  CHECK(start({"--fixture", "1/a.sql"}) == "hit 1");
}

TEST_CASE_FIXTURE(Reading,
                  "a copied project goes by its own files, and by paths that are spelled out") {
  write("a/mayfly.yaml", "fixtures: [a.sql]");
  write("a/n", "1\n");
  write("a/m", "10\n");
  write("a/a.sql", fmt::format("create table u (n int); create view t as select sum(n) from u;\n"
                               "\\copy u from n\ncopy u from '{}/a/m'",
                               path().string()));
  CHECK(start({"--config", "a/mayfly.yaml"}) == "miss 11");
  fs::copy(path() / "a", path() / "b");
  CHECK(start({"--config", "b/mayfly.yaml"}) == "hit 11");
  alter("a/m", "1", "2");
  CHECK(start({"--config", "b/mayfly.yaml"}) == "miss 21");
  alter("b/n", "1", "2");
  CHECK(start({"--config", "b/mayfly.yaml"}) == "miss 22");
}

TEST_CASE_FIXTURE(Reading, "a command is cached by what it and its children read") {
  for (const char* script : {"read n < data/n", "n=$(cd data && env cat *)",
                             "f=$(mktemp); cp data/n $f; n=$(cat $f); rm $f; echo ran >> log; ls",
                             "n=$(find data -type f -exec cat {} +)"}) {
    CAPTURE(script);
    use_command(fmt::format("{}; {}", script, store));
    check_follows_file();
  }
  write("data/more", "");
  CHECK(start() == "miss 2");
  CHECK_CONTAINS(said, "the files in data");
}

TEST_CASE_FIXTURE(Reading, "a command's script counts even where `inputs:` leaves it out") {
  use_command(fmt::format("read n < data/n; {}", store), "inputs: mayfly.yaml");
  check_follows_file();
  alter("seed.sh", "select $n", "select 3 ");
  CHECK(start() == "miss 3");
}

TEST_CASE_FIXTURE(Reading, "a command runs again if a file that it made is gone") {
  use_command(fmt::format("echo token > made; n=1; {}", store));
  CHECK(start() == "miss 1");
  CHECK(start() == "hit 1");
  fs::remove(path() / "made");
  CHECK(start() == "miss 1");
  CHECK(fs::exists(path() / "made"));
}

TEST_CASE_FIXTURE(Reading, "a command is cached by its environment") {
  use_command(fmt::format("n=$((N + GITHUB_RUN_ATTEMPT)); {}", store));
  environment["N"] = environment["GITHUB_RUN_ATTEMPT"] = "1";
  CHECK(start() == "miss 2");
  environment["GITHUB_RUN_ID"] = environment["TERM"] = "other";
  CHECK(start() == "hit 2");
  environment["N"] = "2";
  CHECK(start() == "miss 3");
  CHECK_CONTAINS(said, "the variable N changed");
  environment["GITHUB_RUN_ATTEMPT"] = "2";
  CHECK(start() == "miss 4");

  use_command(fmt::format("n=$N; {}", store), "environment: [N]");
  CHECK(start() == "miss 2");
  environment["OTHER"] = "1";
  CHECK(start() == "hit 2");
  environment["N"] = "3";
  CHECK(start() == "miss 3");

  // With inputs, those count that the command or its script names, set or not.
  write("script.sh", "n=$((N + ${more:-0}))");
  use_command(fmt::format(". ./script.sh; {}", store), "inputs: data");
  CHECK(start() == "miss 3");
  environment["OTHER"] = "2";
  CHECK(start() == "hit 3");
  environment["N"] = "4";
  CHECK(start() == "miss 4");
  environment["more"] = "1";
  CHECK(start() == "miss 5");
}

TEST_CASE_FIXTURE(Reading, "what cannot be recorded runs every time, and says why") {
  const Fd other_server = listen_on_loopback();
  const std::string port = std::to_string(port_of(other_server));
  for (const auto& [script, reason] : std::vector<std::pair<std::string, std::string>>{
           {"env -i cat data/n", "cannot see what"},
           {"exec env -u LD_PRELOAD psql -Xc 'create view t as select 1'", "cannot see what"},
           {"bash -c ': </dev/tcp/127.0.0.1/" + port + "'", "another server, on port " + port}}) {
    CAPTURE(script);
    use_command(fmt::format("{}; n=1; {}", script, store));
    for (int run = 0; run < 2; ++run) {
      CHECK(start() == "miss 1");
      CHECK_CONTAINS(said, reason);
    }
  }
  use_command(fmt::format("env -i cat data/n; n=1; {}", store), "inputs: data");
  CHECK(start() == "miss 1");
  CHECK(start() == "hit 1");

  write("mayfly.yaml", "fixtures: [a.sql]");
  write("a.sql", "create table t (n int);\nselect 'copy t from pro' || 'gram ''echo 1''' \\gexec");
  CHECK(start() == "miss 1");
  CHECK(start() == "miss 1");
  CHECK_CONTAINS(said, "a.sql: it runs a shell command");
}

TEST_CASE("a static program is told from a dynamic one") {
  CHECK(probe::bypasses_c_library("/sbin/ldconfig"));
  CHECK_FALSE(probe::bypasses_c_library("/bin/sh"));
  CHECK_FALSE(probe::bypasses_c_library(source_folder() / "tests/run"));
}

TEST_CASE_FIXTURE(TempFolder, "a remembered digest never hides an edit") {
  const fs::path file = write("big", "one");
  const DigestMemory memory(path() / "table");
  struct stat status{};
  REQUIRE(stat(file.c_str(), &status) == 0);
  int computed = 0;
  const auto ask = [&] {
    return memory.of(file.c_str(), status, "", [&] { return ++computed, digest_of_file(file); });
  };
  // A file is remembered only once it has held still for a while.
  REQUIRE(eventually([&] {
    const int before = computed;
    return ask() == digest_of("one") && computed == before;
  }));
  const auto time = fs::last_write_time(file);
  fs::last_write_time(write("big", "two"), time);
  CHECK(memory.of_file(file) == digest_of("two"));
}

}  // namespace
}  // namespace mayfly::testing
