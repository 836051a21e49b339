// Which mayfly.yaml and which started server a command takes.

#include "support/service_project.hpp"

namespace mayfly::testing {
namespace {

struct TwoProjects : ServiceProject {
  TwoProjects() {
    for (const std::string name : {"a", "b"}) {
      write(name + "/mayfly.yaml", read_file(path() / "mayfly.yaml") + "fixtures: [f.sql]\n");
      write(name + "/f.sql", "create table t as select '" + name + "'");
      fs::create_directories(path() / name / "deep/er");
    }
  }

  /// Runs a script in which `ask OPTIONS` prints the table of the server that `exec` takes.
  Outcome script(const std::string& lines) const {  // NOLINT(*-nodiscard)
    return shell("ask() { mayfly exec \"$@\" -- psql -XAtc 'table t'; }\n" + lines);
  }
};

TEST_CASE_FIXTURE(TwoProjects, "mayfly.yaml is found above, as far as the repository's root") {
  const std::string ask = "cd a/deep/er && mayfly run -- psql -XAtc \"select to_regclass('t')\"";
  CHECK(shell(ask).output == "t\n");
  write("a/deep/.git", "");
  CHECK(shell(ask).output == "\n");
}

TEST_CASE_FIXTURE(TwoProjects,
                  "another user's mayfly.yaml above the working directory is not read") {
  // Only root can give a file away; for others, a link to one of root's files stands in.
  fs::create_symlink("/etc/passwd", path() / "a/deep/mayfly.yaml");
  if (geteuid() == 0) REQUIRE(lchown((path() / "a/deep/mayfly.yaml").c_str(), 65534, 65534) == 0);
  const Outcome outcome = shell("cd a/deep/er && mayfly run -- psql -XAtc 'table t'");
  CHECK(outcome.output == "a\n");
  CHECK_CONTAINS(outcome.errors, "deep/mayfly.yaml is another user's");
}

TEST_CASE_FIXTURE(TwoProjects, "each project has a default server of its own") {
  REQUIRE(script("cd a/deep && mayfly start").status == 0);
  for (const char* attempt : {"cd b; ask", "cd b; ask --name default", "cd b; mayfly env",
                              "cd a; eval \"$(mayfly env)\"; cd ../b; ask"}) {
    const Outcome outcome = script(attempt);
    CHECK(outcome.status == 125);
    CHECK_CONTAINS(outcome.errors, "'default' of " + (path() / "a").string());
  }
  CHECK_CONTAINS(script("cd b; mayfly stop").errors, "nothing was stopped");
  CHECK(script("cd b; eval \"$(mayfly start)\"; ask; cd ../a/deep/er; ask").output == "b\na\n");
  CHECK_CONTAINS(mayfly({"status"}).output, (path() / "b").string());
  CHECK(script("cd b; mayfly stop; cd ../a; ask").output == "a\n");
}

TEST_CASE_FIXTURE(TwoProjects, "another project's named server is used only by name") {
  const Outcome outcome = script(R"sh(
      cd a; eval "$(mayfly start --name x)"; cd ../b
      ask; ask --name x; mayfly start --name x --if-needed; ask --name x)sh");
  CHECK(outcome.output == "a\na\n");
  CHECK_CONTAINS(outcome.errors, "this shell has the variables of 'x'");
  CHECK_CONTAINS(outcome.errors, "choose another --name");
}

TEST_CASE_FIXTURE(TwoProjects, "a stale server is refused, and --if-needed replaces only that") {
  const std::string start = "cd a; mayfly start --if-needed";
  const std::string variables = script(start).output;
  CHECK(script(start).output == variables);
  SUBCASE("after an edit to a fixture") {
    write("a/f.sql", "create table t as select 'new'");
  }
  SUBCASE("after an edit to mayfly.yaml") {
    write("a/mayfly.yaml", "fixtures: [sql: create table t as select 'new']");
  }
  SUBCASE("after an edit to a file that a fixture reads") {
    write("a/inner.sql", read_file(path() / "a/f.sql"));
    write("a/f.sql", "\\ir inner.sql");
    REQUIRE(script(start).status == 0);
    CHECK(script("cd a/deep/er; ask").output == "a\n");
    write("a/inner.sql", "create table t as select 'new'");
  }
  const Outcome refused = script("cd a/deep; ask --fresh");
  CHECK(refused.status == 125);
  CHECK_CONTAINS(refused.errors, "mayfly start --if-needed");
  CHECK_CONTAINS(mayfly({"status"}).output, "default  stale");
  CHECK(script("cd a; ask --allow-stale").output == "a\n");
  CHECK(script("cd a; for i in 1 2 3; do mayfly start --if-needed | grep PGPORT & done | sort -u | "
               "wc -l; ask")
            .output == "1\nnew\n");
}

TEST_CASE_FIXTURE(TwoProjects, "an old time makes --if-needed replace a server, but exec go on") {
  write("a/f.sql", "create table t as select now()");
  const Outcome outcome =
      script(R"sh(cd a; start="mayfly start --if-needed --cache-max-age 0 --format none"
      $start; ask; ask; $start; ask)sh");
  const auto times = split(trim(outcome.output), '\n');
  REQUIRE_MESSAGE(times.size() == 3, outcome.errors);
  CHECK(times[0] == times[1]);
  CHECK(times[1] != times[2]);
}

TEST_CASE_FIXTURE(TwoProjects, "mayfly inside a command step uses the seeding server, or refuses") {
  REQUIRE(script("cd b; mayfly start --name other").status == 0);
  const auto step = [&](const std::string& command) {
    write("a/mayfly.yaml", "fixtures:\n- command: " + command);
    return script(
        "cd b; eval \"$(mayfly env --name other)\"; cd ../a\n"
        "timeout 30 mayfly start --replace --format none && ask --name default");
  };
  CHECK(step("mayfly exec -- psql -c \"create table t as select 'step'\"").output == "step\n");
  REQUIRE(script("cd a; mayfly stop").status == 0);
  for (const char* command : {"exec --fresh true", "exec --name default true", "env", "run true"}) {
    CHECK_CONTAINS(step(fmt::format("mayfly {}", command)).errors, "run its program directly");
  }
}

TEST_CASE_FIXTURE(TwoProjects, "--replace keeps the old server if the new one cannot start") {
  REQUIRE(script("cd a; mayfly start").status == 0);
  write("a/bad.sql", "select nonsense");
  for (const char* fault : {"--fixture bad.sql", "--fixture absent.sql", "-c work_mem=x"}) {
    CHECK(script(fmt::format("cd a; mayfly start --replace {} || ask", fault)).output == "a\n");
  }
  CHECK(script(R"sh(cd a; eval "$(mayfly env)"; psql -qc 'delete from t'
                    mayfly start --replace --port $PGPORT --format none && ask)sh")
            .output == "a\n");
}

TEST_CASE_FIXTURE(TwoProjects, "an outer run's --env values do not reach a nested one") {
  CHECK(script(R"sh(mayfly run --env 'URL={url}' --env MODE=outer --env OWN=outer -- \
                    env OWN=mine mayfly run -- sh -c 'echo "$URL,$MODE,$OWN"')sh")
            .output == ",,mine\n");
}

}  // namespace
}  // namespace mayfly::testing
