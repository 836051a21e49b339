#include "postgres/installation.hpp"
#include "support/project.hpp"

namespace mayfly::testing {
namespace {

/// Stands in for micromamba, which tests/packaging/new-user runs for real. It logs each call, waits
/// while the file `hold` exists, and installs a PostgreSQL whose server is a copy of sleep(1).
constexpr std::string_view package_manager = R"(#!/bin/sh -e
home=$(dirname "$0")/..
prefix=$4
shift 7
mkdir -p "$prefix/bin" "$prefix/share/extension" "$prefix/conda-meta"
echo "$*" >>"$home/calls"
while [ -e "$home/hold" ]; do sleep 0.02; done
for package; do
  case $package in
    postgresql=*)
      cp /bin/sleep "$prefix/bin/postgres"
      touch "$prefix/bin/initdb" "$prefix/share/extension/pg_trgm.control"
      echo "# PostgreSQL ${package#*=}" >"$prefix/share/postgres.bki" ;;
    pgvector) touch "$prefix/share/extension/vector.control" ;;
    hexagons) echo '["share/extension/h3.control"]' >"$prefix/conda-meta/hexagons-1.0-0.json" ;;
    numpy) echo '["lib/numpy.so"]' >"$prefix/conda-meta/numpy-1.0-0.json" ;;
    *) echo "nothing provides $package" >&2; exit 1 ;;
  esac
done
)";

struct Installer : Project {
  fs::path folder = path() / "the installs";

  Installer() {
    fs::permissions(write("tools/micromamba", package_manager), fs::perms::owner_all);
    environment["PATH"] = (path() / "tools").string() + ":" + environment["PATH"];
    environment["MAYFLY_INSTALL_DIR"] = folder;
    environment.erase("MAYFLY_PG");
  }

  void installs(std::vector<std::string> words) const {
    words.insert(words.begin(), "install");
    const Outcome outcome = mayfly(words);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);
  }

  [[nodiscard]] std::string refuses(std::vector<std::string> words) const {
    words.insert(words.begin(), "install");
    const Outcome outcome = mayfly(words);
    CHECK(outcome.status == 125);
    return outcome.errors;
  }

  [[nodiscard]] std::string calls() const { return try_read_file(path() / "calls").value_or(""); }
  [[nodiscard]] size_t generations() const { return list_names(folder / "generations/77").size(); }
  [[nodiscard]] fs::path current() const { return fs::canonical(folder / "postgresql-77"); }
};

TEST_CASE_FIXTURE(Installer,
                  "install downloads only what is missing, and keeps earlier extensions") {
  CHECK_CONTAINS(refusal({"--pg", "77"}), "run `mayfly install 77`");
  CHECK(calls().empty());
  installs({"77", "vector", "pg_trgm"});
  installs({"77", "pgvector"});
  CHECK(calls() == "pgvector postgresql=77\n");
  installs({"77", "hexagons"});
  installs({"77", "hexagons", "vector"});
  CHECK(calls() == "pgvector postgresql=77\nhexagons pgvector postgresql=77\n");
}

TEST_CASE_FIXTURE(Installer, "with no words, install gets what mayfly.yaml names") {
  installs({"77"});
  write("mayfly.yaml", "pg: 77\nextensions: [vector]\n");
  CHECK_CONTAINS(refusal(), "run `mayfly install 77 pgvector`");
  installs({});
  CHECK(calls() == "postgresql=77\npgvector postgresql=77\n");
}

TEST_CASE_FIXTURE(Installer, "an install that fails changes nothing") {
  installs({"77"});
  const fs::path before = current();
  CHECK_CONTAINS(refuses({"77", "pgvectro"}), "nothing provides pgvectro");
  CHECK_CONTAINS(refuses({"77", "numpy"}), "no extension numpy");
  CHECK(current() == before);
  CHECK(generations() == 1);

  const std::string called = calls();
  CHECK_CONTAINS(refuses({"17.4"}), "not a major version");
  CHECK_CONTAINS(refuses({"9"}), "13 or newer");
  for (const char* name : {"other::pgvector", "./x.conda", "a b", ""}) {
    CHECK_CONTAINS(refuses({"77", name}), "not an extension's name");
  }
  CHECK(calls() == called);
  environment["PATH"] = build_folder();
  environment["MAMBA_EXE"] = environment["CONDA_EXE"] = "";
  CHECK_CONTAINS(refuses({"78"}), "micromamba, mamba, conda or pixi");
}

TEST_CASE_FIXTURE(Installer, "an interrupted install is never used, and the next one clears it") {
  for (const int signal : {SIGINT, SIGKILL}) {
    CAPTURE(signal);
    fs::remove(path() / "calls");
    write("hold", "");
    Process installing(launch({"mayfly", "install", "77"}));
    REQUIRE(eventually([&] { return !calls().empty(); }));
    installing.send(signal);
    installing.wait();
    CHECK_CONTAINS(refusal({"--pg", "77"}), "no PostgreSQL 77");
  }
  fs::remove(path() / "hold");
  installs({"77"});
  CHECK(generations() == 1);
}

TEST_CASE_FIXTURE(Installer, "parallel installs download once") {
  const Outcome outcome =
      shell("for i in 1 2 3 4; do mayfly install 77 pgvector & done >paths; wait; wc -l <paths");
  CHECK(trim(outcome.output) == "4");
  CHECK(calls() == "pgvector postgresql=77\n");
}

TEST_CASE_FIXTURE(Installer, "a replaced installation stays while a server runs from it") {
  installs({"77"});
  const fs::path first = current();
  // Where sleep is one of a multi-call program's names, it goes by its first argument.
  Process server(launch({"bash", "-c", "exec -a sleep \"$0\" 600", first / "bin/postgres"}));
  REQUIRE(eventually([&] {
    return fs::read_symlink(fmt::format("/proc/{}/exe", server.pid())).filename() == "postgres";
  }));
  installs({"77", "pgvector"});
  installs({"77"});
  CHECK(fs::exists(first));
  server.stop();
  installs({"77"});
  CHECK(!fs::exists(first));
  CHECK(generations() == 1);
}

/// A conda prefix as a new install leaves it: files of the present time, and then the records.
postgres::Installation conda_prefix(const TempFolder& folder, const std::string& icu = "75.1") {
  for (const char* file : {"bin/postgres", "bin/initdb", "lib/plpgsql.so", "lib/vector.so",
                           "share/extension/vector.control"}) {
    folder.write(file, "conda writes the prefix into it: " + folder.path().string());
  }
  folder.write("conda-meta/postgresql-17.4-h1_0.json", "{}");
  folder.write("conda-meta/icu-" + icu + "-h1_0.json", "{}");
  folder.write("conda-meta/pgvector-0.8.0-h1_0.json", "{}");
  return {folder.path() / "bin", folder.path() / "share", 17};
}

TEST_CASE("snapshot keys survive a new install of the same packages, and no other change") {
  const TempFolder first_folder;
  const TempFolder second_folder;
  const TempFolder other_icu;
  const auto first = conda_prefix(first_folder);
  const auto second = conda_prefix(second_folder);
  const fs::path module = second_folder.path() / "lib/vector.so";
  fs::last_write_time(module, fs::last_write_time(module) - std::chrono::hours(1));
  CHECK(first.fingerprint() == second.fingerprint());
  CHECK(first.extension_fingerprint() == second.extension_fingerprint());
  CHECK(first.fingerprint() != conda_prefix(other_icu, "75.2").fingerprint());

  fs::last_write_time(module, fs::last_write_time(module) + std::chrono::hours(2));
  CHECK(first.extension_fingerprint() != second.extension_fingerprint());
  const std::string before = first.extension_fingerprint();
  const fs::path records = first_folder.path() / "conda-meta";
  fs::rename(records / "pgvector-0.8.0-h1_0.json", records / "pgvector-0.8.1-h1_0.json");
  CHECK(first.extension_fingerprint() != before);
}

TEST_CASE("snapshot keys change with the ICU that the server loads") {
  const auto real = postgres::find_installation(inherited_variable("MAYFLY_PG").value_or(""));
  const Project project;
  const std::string library(trim(
      project.shell("ldd " + shell_quote(real.program("postgres")) + " | grep -o 'libicui18n[^ ]*'")
          .output));
  if (library.empty()) return say_skipped("this PostgreSQL was built without ICU");
  const fs::path link = project.path() / "lib" / split(library, '\n').front();
  project.write("lib/first", "");
  project.write("lib/second", "");
  project.write("bin/initdb", "");
  fs::create_symlink(real.program("postgres"), project.path() / "bin/postgres");
  const postgres::Installation copy{project.path() / "bin", real.share, real.major};
  fs::create_symlink("first", link);
  const std::string before = copy.fingerprint();
  CHECK(copy.fingerprint() == before);
  fs::remove(link);
  fs::create_symlink("second", link);
  CHECK(copy.fingerprint() != before);
}

}  // namespace
}  // namespace mayfly::testing
