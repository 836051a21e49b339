#include "support/service_project.hpp"

namespace mayfly::testing {
namespace {

/// A project beside an installed mayfly, in a folder with a space in its name.
struct Installed : ServiceProject {
  fs::path prefix = path() / "the prefix";

  Installed() {
    succeeds({"cmake", "--install", build_folder(), "--prefix", prefix});
    environment["PATH"] = inherited_variable("PATH").value_or("");
    environment["CMAKE_PREFIX_PATH"] = prefix;
  }

  std::string succeeds(std::vector<std::string> words) const {  // NOLINT(*-nodiscard)
    const Outcome outcome = run(std::move(words));
    REQUIRE_MESSAGE(outcome.status == 0, outcome.output, outcome.errors);
    return outcome.output;
  }

  [[nodiscard]] Outcome configure(const std::string& tests) const {
    write("CMakeLists.txt",
          "cmake_minimum_required(VERSION 4.4)\nproject(p NONE)\nenable_testing()\n"
          "find_package(mayfly 0.1 REQUIRED)\n" +
              tests);
    return run({"cmake", "-B", "build", "-G", "Ninja"});
  }
};

TEST_CASE_FIXTURE(Installed, "the example project passes in parallel, from the installed package") {
  for (const char* file : {"share/man/man1/mayfly.1.gz", "share/bash-completion/completions/mayfly",
                           "share/mayfly/python/pyproject.toml", "share/mayfly/node/index.js"}) {
    CHECK(fs::file_size(prefix / file) > 0);
  }
  fs::copy(source_folder() / "harness/integrations/cmake/example", path());
  succeeds({"cmake", "-B", "build", "-G", "Ninja"});
  succeeds({"cmake", "--build", "build"});
  CHECK_CONTAINS(succeeds({"ctest", "--test-dir", "build", "-j8", "--output-on-failure"}),
                 "100% tests passed out of 7");
  CHECK(is_clean());
}

TEST_CASE_FIXTURE(Installed, "--rerun-failed starts the server again, from the present fixtures") {
  write("seed.sql", "create table t as select 1 as n");
  REQUIRE(configure(R"(
      mayfly_add_test(NAME good COMMAND psql -Xc "drop table t" FIXTURES seed.sql)
      mayfly_add_test(NAME mended COMMAND psql -Xc "select m from t" FIXTURES seed.sql))")
              .status == 0);
  CHECK_CONTAINS(run({"ctest", "--test-dir", "build", "-j8"}).output, "1 tests failed out of 4");
  CHECK(is_clean());
  // As if ctest had been killed: its server is still there.
  succeeds({"ctest", "--test-dir", "build", "-R", "good", "--fixture-exclude-cleanup", "."});
  write("seed.sql", "create table t as select 1 as m");
  CHECK_CONTAINS(succeeds({"ctest", "--test-dir", "build", "--rerun-failed"}),
                 "100% tests passed out of 3");
  CHECK(is_clean());
}

TEST_CASE_FIXTURE(Installed, "tests choose their servers, and their words arrive whole") {
  write("sub/CMakeLists.txt", R"(
      mayfly_add_test(NAME joined SERVER shop SHARED_DATABASE
                      COMMAND sh -c "test $PGDATABASE = shop"))");
  const Outcome configured = configure(R"(
      mayfly_add_test(NAME first SERVER shop OPTIONS --database shop COMMAND true)
      add_subdirectory(sub)
      mayfly_add_test(NAME words WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}
        COMMAND sh -c [[printf '<%s>' "$@" >words; true]] sh "a b" "" "c;d" [[${e} "f"]]))");
  REQUIRE_MESSAGE(configured.status == 0, configured.errors);
  CHECK_CONTAINS(succeeds({"ctest", "--test-dir", "build", "-j8"}), "100% tests passed out of 7");
  CHECK(read_file(path() / "words") == R"(<a b><><c;d><${e} "f">)");

  CHECK_CONTAINS(configure(R"(
      mayfly_add_test(NAME a SERVER shop FIXTURES a.sql COMMAND true)
      mayfly_add_test(NAME b SERVER shop FIXTURES b.sql COMMAND true))")
                     .errors,
                 "other options");
}

}  // namespace
}  // namespace mayfly::testing
