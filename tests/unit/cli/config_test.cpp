#include "cli/config/config.hpp"

#include <random>

#include "cli/config/config_keys.hpp"
#include "support/project.hpp"

namespace mayfly::testing {
namespace {

using Words = std::vector<std::string>;
using Flags = std::vector<std::pair<std::string, std::string>>;

struct Configured : TempFolder {
  static cli::Config resolve(const fs::path& file, Flags given = {}) {
    const cli::ConfigFlags flags;
    given.emplace_back("config", file);
    for (const auto& [name, value] : given) flags.options({name}).back().set(value);
    return flags.resolve();
  }

  cli::Config read(std::string_view text, const Flags& given = {}) {
    return resolve(write("mayfly.yaml", text), given);
  }

  std::string error(std::string_view text, const Flags& given = {}) {
    try {
      read(text, given);
      return "none";
    } catch (const Error& error) {
      return error.what();
    }
  }
};

TEST_CASE("a stored mayfly.yaml opens whole") {
  const fs::path folder = source_folder() / "tests/unit/cli";
  const cli::Config config = Configured::resolve(folder / "stored_mayfly.yaml");
  const sandbox::SandboxOptions& o = config.sandbox;
  CHECK(o.run.storage.storage == sandbox::Storage::disk);
  CHECK(o.run.storage.tmpfs_folder == "/mnt/ram");
  CHECK(o.run.storage.disk_folder == folder / "scratch");
  CHECK((o.run.durable && !o.spec.superuser && config.sandbox.run.keep_on_failure &&
         !o.run.network.socket_only));
  CHECK(Words{o.spec.database, o.spec.user, o.run.password, o.spec.postgres, o.spec.initdb.locale,
              o.run.network.listen} == Words{"shop", "app", "007", "16", "C", "0.0.0.0"});
  CHECK(o.spec.settings == postgres::Settings{{"work_mem", "8MB"}, {"jit", "off"}});
  CHECK(o.spec.initdb.arguments == Words{"--data-checksums"});
  CHECK(o.run.network.port == 5544);
  CHECK(o.spec.extra_variables == Environment{{"DB", "{url}"}});
  CHECK(o.run.cache.folder == folder / ".cache");
  CHECK(o.run.cache.limit == 500 << 20);
  CHECK(o.run.cache.max_age.count() == 900);
  CHECK(config.json == folder / "result.json");

  REQUIRE(o.spec.fixtures.size() == 5);
  CHECK(o.spec.fixtures[0].path == folder / "schema.sql");
  CHECK(o.spec.fixtures[1].sql == "CREATE ROLE reporting");
  CHECK((o.spec.fixtures[2].exclude == Words{"*.yml"} && o.spec.fixtures[2].literal));
  const fixture::RowOptions& rows = o.spec.fixtures[3].rows;
  CHECK((o.spec.fixtures[3].kind == fixture::FixtureSpec::Kind::csv &&
         o.spec.fixtures[3].encoding == "latin1"));
  CHECK((rows.table == "city" && rows.columns == Words{"id", "", "name"} && rows.null == "NULL"));
  CHECK(
      (rows.header == false && rows.escapes == true && rows.date_order == fixture::DateOrder::dmy));
  CHECK((rows.delimiter == '|' && rows.decimal == ','));
  CHECK(o.spec.fixtures[4].command == Words{"alembic", "upgrade", "head"});
  CHECK(o.spec.fixtures[4].inputs == std::vector<fs::path>{"alembic/"});
  CHECK(o.spec.fixtures[4].folder == folder);
}

TEST_CASE("docs/configuration.md names every option") {
  const std::string page = read_file(source_folder() / "docs/configuration.md");
  for (const auto& key : cli::config_keys())
    CHECK_MESSAGE(page.contains("--" + key.flag), key.flag);
}

TEST_CASE_FIXTURE(Configured, "a flag beats the file") {
  const cli::Config config =
      read("database: a\nfixtures: [a.sql]\nsettings: {jit: on, work_mem: 1MB}",
           {{"database", "b"}, {"fixture", "b.sql"}, {"setting", "JIT=a=b"}, {"no-cache", "true"}});
  CHECK(config.sandbox.spec.database == "b");
  REQUIRE(config.sandbox.spec.fixtures.size() == 1);
  CHECK(config.sandbox.spec.fixtures[0].path == "b.sql");
  CHECK(config.sandbox.spec.settings == postgres::Settings{{"jit", "a=b"}, {"work_mem", "1MB"}});
  CHECK(config.sandbox.run.cache.folder.empty());
}

TEST_CASE_FIXTURE(Configured, "each further database gets its own fixtures, in the order written") {
  const builder::SnapshotSpec spec = read(
                                         "databases:\n  Audit: {fixture: a.sql}\n  empty:\n  b: "
                                         "{fixtures: [b.sql]}\nfixtures: [c.sql]")
                                         .sandbox.spec;
  CHECK(spec.further_databases == Words{"Audit", "empty", "b"});
  Words loaded;
  for (const auto& step : spec.fixtures)
    loaded.push_back(step.database + ":" + step.path.filename().string());
  CHECK(loaded == Words{"Audit:a.sql", "b:b.sql", ":c.sql"});
}

TEST_CASE("flags mean the same after they are packed, whatever their text") {
  std::mt19937 random(3);
  constexpr std::string_view alphabet = "a%41&=\n\r\xff' ";
  for (int round = 0; round < 200; ++round) {
    std::string text = "x";
    for (auto length = random() % 12; length > 0; --length)
      text += alphabet.at(random() % alphabet.size());
    const cli::ConfigFlags flags;
    for (const auto& [name, value] : Flags{
             {"config", "/dev/null"}, {"password", text}, {"env", "A=" + text}, {"fixture", text}})
      flags.options({name}).back().set(value);
    const sandbox::SandboxOptions read = cli::ConfigFlags::unpack(flags.pack()).read().sandbox;
    CHECK(read.run.password == text);
    CHECK(read.spec.extra_variables.at("A") == text);
    CHECK(read.spec.fixtures.at(0).path == working_directory() / text);
  }
}

TEST_CASE_FIXTURE(Configured, "mayfly.yaml as people save it gives the clean file's result") {
  for (const char* text :
       {"database: NO\nkeep_on_failure: true\nfixtures:\n- a.sql\n",
        "\xEF\xBB\xBF"
        "database: NO\r\nkeep_on_failure: TRUE\r\nfixtures:\r\n  - a.sql",
        "---\rDatabase: 'NO' # mine\rkeep-on-failure: on  \rfixture: a.sql\r---\r",
        R"({"database": "NO", "keep_on_failure": true, "fixtures": [{"sql": "a.sql"}]})"}) {
    const cli::Config config = read(text);
    CHECK(config.sandbox.spec.database == "NO");
    CHECK(config.sandbox.run.keep_on_failure);
    CHECK(config.sandbox.spec.fixtures.at(0).path == path() / "a.sql");
  }
  CHECK(read("# nothing yet\n").sandbox.spec.database == "test");
}

TEST_CASE_FIXTURE(Configured, "a mistake in mayfly.yaml is named with its line and remedy") {
  for (const auto& [text, message] : Flags{
           {"\nstorge: disk", ":2: unknown key 'storge'; did you mean 'storage'?"},
           {"fixtures:\n- csv: a\n  tabel: t", ":3: unknown key 'tabel'; did you mean 'table'?"},
           {"fixtures:\n- csv: a\n  sql: b", ":2: a step has one of"},
           {"fixtures:\n- sql: a\n  table: b", ":3: 'table' is for a step that loads files"},
           {"fixtures:\n- csv: a\n  delimiter: |\n  table: t",
            ":3: delimiter: give one character in quotes"},
           {"fixtures:\n- csv: a\n  encoding: utf-9", ":3: encoding: 'utf-9' is not an encoding"},
           {"fixtures:\n- command: []", ":2: command: the list is empty"},
           {"fixture: a\nfixtures: b", ":2: 'fixtures' is given twice"},
           {"env:\n  DB: {url}", ":2: env: expected one value; put it in quotes"},
           {"env:\n  DB: '{uri}'", ":2: env: unknown placeholder {uri}"},
           {"user: a\npassword: #1\n", ":2: password: the value is empty"},
           {"port: 70000", ":1: port: '70000' is not a port"},
           {"durable: maybe", ":1: durable: 'maybe' is neither"},
           {"pg: 15.2", "give the major version alone: 15"},
           {"cache_max_age: 5", "'5' is not an age"},
           {"user: a\n---\nuser: b", ":3: a second document"},
           {"user:a", ":1: expected lines of `key: value`"},
           {"user:\u00A0a\nport: 1", "no-break space"},
           {"user: \xE9", ":1: bytes that are not UTF-8"},
           {"databases: [a, b]", ":1: databases: give each a line `NAME:`"},
           {"databases: a", ":1: databases: give each a line `NAME:`"},
           {"databases:\n  a: [a.sql]", ":2: databases: a: list its files under `fixtures:`"},
           {"databases:\n  a:\n    fixturs: []",
            ":3: unknown key 'fixturs'; did you mean 'fixtures'?"},
           {"databases:\n  a:\n    user: b", ":3: unknown key 'user'"},
           {"databases:\n  a:\n    fixtures:\n    - sql: ''", ":4: sql: the value is empty"},
           {"databases:\n  '':", ":2: databases: : the value is empty"},
           {"databases:\n  " + std::string(64, 'a') + ":", "63 bytes"},
           {"databases:\n  a:\n  a:", ":3:"},
           {"databases:\n  a:\nDatabases:\n  b:", ":3: 'Databases' is given twice"},
           {"databases:\n  test:", "test is the main database"},
           {"databases:\n  template0:", "closed to connections"},
           {"databases:\n  test__a:", "named database of test"},
           {"extensions: [{a: b}]", ":1: extensions: expected one value"},
           {"isolation: copy", "'copy' is not recycle, clone or auto"},
           {"no_superuser: true", "give --no-superuser another --user"},
       }) {
    CHECK_CONTAINS(error(text), message);
  }
}

TEST_CASE_FIXTURE(Configured, "a bad flag is refused") {
  CHECK_CONTAINS(error("", {{"storage", "ram"}}), "not tmpfs, disk or auto");
  CHECK_CONTAINS(error("", {{"setting", "jit"}}), "not NAME=VALUE");
  CHECK_CONTAINS(error("", {{"setting", "port=1"}}), "--port");
  CHECK_CONTAINS(error("", {{"database", std::string(64, 'a')}}), "63 bytes");
  CHECK_CONTAINS(error("", {{"cache-limit", "lots"}}), "not a size");
  CHECK_CONTAINS(error("", {{"user", ""}}), "the value is empty");
}

}  // namespace
}  // namespace mayfly::testing
