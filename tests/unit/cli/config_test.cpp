#include "cli/config.hpp"

#include "cli/config_keys.hpp"
#include "support/project.hpp"

namespace mayfly::testing {
namespace {

using Words = std::vector<std::string>;
using Flags = std::vector<std::pair<std::string, std::string>>;

struct Configured : TempFolder {
  static Config resolve(const fs::path& file, Flags given = {}) {
    const ConfigFlags flags;
    given.emplace_back("config", file);
    for (const auto& [name, value] : given) flags.options({name}).back().set(value);
    return flags.resolve();
  }

  Config read(std::string_view text, const Flags& given = {}) {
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
  const Config config = Configured::resolve(folder / "stored_mayfly.yaml");
  const SandboxOptions& o = config.sandbox;
  CHECK(o.storage.storage == Storage::disk);
  CHECK(o.storage.tmpfs_folder == "/mnt/ram");
  CHECK(o.storage.disk_folder == folder / "scratch");
  CHECK((o.durable && !o.superuser && config.keep_on_failure && !o.network.socket_only));
  CHECK(Words{o.database, o.user, o.password, o.postgres, o.initdb.locale, o.network.listen} ==
        Words{"shop", "app", "007", "16", "C", "0.0.0.0"});
  CHECK(o.settings == Settings{{"work_mem", "8MB"}, {"jit", "off"}});
  CHECK(o.initdb.arguments == Words{"--data-checksums"});
  CHECK(o.network.port == 5544);
  CHECK(o.extra_variables == Environment{{"DB", "{url}"}});
  CHECK(o.cache.folder == folder / ".cache");
  CHECK(o.cache.limit == 500 << 20);
  CHECK(o.cache.max_age.count() == 900);
  CHECK(config.json == folder / "result.json");

  REQUIRE(o.fixtures.size() == 5);
  CHECK(o.fixtures[0].path == folder / "schema.sql");
  CHECK(o.fixtures[1].sql == "CREATE ROLE reporting");
  CHECK((o.fixtures[2].exclude == Words{"*.yml"} && o.fixtures[2].literal));
  const RowOptions& rows = o.fixtures[3].rows;
  CHECK((o.fixtures[3].kind == FixtureSpec::Kind::csv && o.fixtures[3].encoding == "latin1"));
  CHECK((rows.table == "city" && rows.columns == Words{"id", "", "name"} && rows.null == "NULL"));
  CHECK((rows.header == false && rows.escapes == true && rows.date_order == DateOrder::dmy));
  CHECK((rows.delimiter == '|' && rows.decimal == ','));
  CHECK(o.fixtures[4].command == Words{"alembic", "upgrade", "head"});
  CHECK(o.fixtures[4].inputs == std::vector<fs::path>{"alembic/"});
  CHECK(o.fixtures[4].folder == folder);
}

TEST_CASE("docs/configuration.md names every option") {
  const std::string page = read_file(source_folder() / "docs/configuration.md");
  for (const auto& key : config_keys()) CHECK_MESSAGE(contains(page, "--" + key.flag), key.flag);
}

TEST_CASE_FIXTURE(Configured, "a flag beats the file") {
  const Config config =
      read("database: a\nfixtures: [a.sql]\nsettings: {jit: on, work_mem: 1MB}",
           {{"database", "b"}, {"fixture", "b.sql"}, {"setting", "JIT=a=b"}, {"no-cache", "true"}});
  CHECK(config.sandbox.database == "b");
  REQUIRE(config.sandbox.fixtures.size() == 1);
  CHECK(config.sandbox.fixtures[0].path == "b.sql");
  CHECK(config.sandbox.settings == Settings{{"jit", "a=b"}, {"work_mem", "1MB"}});
  CHECK(config.sandbox.cache.folder.empty());
}

TEST_CASE_FIXTURE(Configured, "mayfly.yaml as people save it gives the clean file's result") {
  for (const char* text :
       {"database: NO\nkeep_on_failure: true\nfixtures:\n- a.sql\n",
        "\xEF\xBB\xBF"
        "database: NO\r\nkeep_on_failure: TRUE\r\nfixtures:\r\n  - a.sql",
        "---\rDatabase: 'NO' # mine\rkeep-on-failure: on  \rfixture: a.sql\r---\r",
        R"({"database": "NO", "keep_on_failure": true, "fixtures": [{"sql": "a.sql"}]})"}) {
    const Config config = read(text);
    CHECK(config.sandbox.database == "NO");
    CHECK(config.keep_on_failure);
    CHECK(config.sandbox.fixtures.at(0).path == path() / "a.sql");
  }
  CHECK(read("# nothing yet\n").sandbox.database == "test");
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
