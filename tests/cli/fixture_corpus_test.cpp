#include "support/project.hpp"

namespace mayfly::testing {
namespace {

struct Corpus : Project {
  /// `steps` are entries of `fixtures:`, in which @ stands for the corpus folder.
  bool use(const std::string& name, const std::vector<std::string>& steps) {
    const auto folder = corpus(name);
    if (!folder) return false;
    fs::create_directory_symlink(*folder, path() / name);
    write("mayfly.yaml", replace_all("fixtures:\n- " + join(steps, "\n- "), "@", name));
    return true;
  }

  /// The count of tables, then `facts`.
  [[nodiscard]] std::string answers(const std::string& facts,
                                    std::vector<std::string> options = {}) const {
    return query(
        "select (select count(*) from pg_tables where schemaname not in ('pg_catalog', "
        "'information_schema')), " +
            facts,
        std::move(options));
  }
};

TEST_CASE_FIXTURE(Corpus, "pagila") {
  if (!use("pagila", {"@/pagila-schema.sql", "@/pagila-data.sql"})) return;
  CHECK(answers("(select count(*) from rental), sum(amount) from payment") == "22|16044|67416.51");
  CHECK(mayfly({"run", "--cache-max-age", "0", "--json", "r.json", "true"}).status == 0);
  CHECK(json("r.json", "/cache") == "hit");
}

TEST_CASE_FIXTURE(Corpus, "chinook loads into its own database only") {
  if (!use("chinook", {"@/Chinook_PostgreSql.sql"})) return;
  CHECK_CONTAINS(refusal(), "empty; pass --database chinook");
  CHECK(answers("count(*) from track", {"--database", "chinook"}) == "11|3503");
}

TEST_CASE_FIXTURE(Corpus, "a dump with \\restrict") {
  if (!use("dump-sourcify", {"@/sourcify-database.sql"})) return;
  CHECK(answers("count(*) from schema_migrations") == "14|18");
}

TEST_CASE_FIXTURE(Corpus, "golang-migrate") {
  if (!use("migrate-harbor", {"sql: CREATE TABLE schema_migrations (version bigint PRIMARY KEY, "
                              "dirty boolean NOT NULL)",
                              "@/migrations"}))
    return;
  CHECK(answers("count(*) from role") == "49|5");
  CHECK_CONTAINS(refusal({"--fixture", "migrate-harbor/migrations"}),
                 "the migration tool's own table");
}

TEST_CASE_FIXTURE(Corpus, "Flyway") {
  if (!use("flyway-marquez", {"@/migrations"})) return;
  CHECK(answers("count(*) from pg_views where schemaname = 'public'") == "30|3");
}

TEST_CASE_FIXTURE(Corpus, "goose") {
  if (!use("goose-openfga", {"@/migrations"})) return;
  CHECK(answers("to_regclass('idx_user_lookup'), to_regclass('idx_reverse_lookup_user')") ==
        "5|idx_user_lookup|");
}

TEST_CASE_FIXTURE(Corpus, "dbmate") {
  if (!use("dbmate-cloak",
           {"sql: CREATE TABLE schema_migrations (version varchar PRIMARY KEY)", "@/migrations"}))
    return;
  CHECK(
      answers(
          "(select count(*) from pg_roles where rolname like 'cloak%'), count(*) from pg_policy") ==
      "15|3|25");
}

TEST_CASE_FIXTURE(Corpus, "Prisma") {
  if (!use("prisma-umami", {"@/migrations"})) return;
  CHECK(answers("username from \"user\"") == "17|admin");
}

TEST_CASE_FIXTURE(Corpus, "Diesel") {
  if (!use("diesel-cratesio", {"@/migrations"})) return;
  if (query("show server_version_num", {"--config", "/dev/null"}).starts_with("13")) {
    say_skipped("these migrations need PostgreSQL 14");
    return;
  }
  CHECK(answers("count(*) from reserved_crate_names") == "35|62");
  CHECK_CONTAINS(mayfly({"fixtures"}).output,
                 "skipped diesel-cratesio/migrations/data_oauth_github.sql");
}

TEST_CASE_FIXTURE(Corpus, "testfixtures, one table to a file and several") {
  if (!use("yaml-testfixtures", {"@/schema.sql", "@/fixtures"})) return;
  CHECK_CONTAINS(refusal(), "posts_tags.yml:1: this is a Go template");
  for (const std::string folder : {"fixtures", "fixtures_multi_tables"}) {
    write("mayfly.yaml", "fixtures: [yaml-testfixtures/schema.sql, {path: yaml-testfixtures/" +
                             folder + ", exclude: posts_tags.yml}]");
    CHECK(answers("(select count(*) from comments), length(data), attributes->'age' from assets, "
                  "users where users.id = 1") == "9|4|5686|20");
  }
}

TEST_CASE_FIXTURE(Corpus, "LDBC's CSV files, whose headings are not column names") {
  const auto folder = corpus("csv-ldbc");
  if (!folder) return;
  std::vector<std::string> steps{"@/ddl/schema.sql"};
  std::string rest;
  for (const auto& line : split(read_file(*folder / "ddl/load.sql"), '\n')) {
    if (!line.starts_with("COPY ")) {
      rest += line + "\n";
      continue;
    }
    steps.push_back(
        fmt::format("csv: @{}\n  table: {}", split(line, '\'')[1], split(line, ' ')[1]));
    if (line.contains("("))
      steps.back() += fmt::format("\n  columns: [{}]", split(split(line, '(')[1], ')')[0]);
  }
  write("rest.sql", rest);
  steps.insert(steps.end(), {"rest.sql", "@/ddl/schema_constraints.sql"});
  use("csv-ldbc", steps);
  CHECK(answers("(select count(*) from person), count(*) from knows") == "18|222|1650");
}

}  // namespace
}  // namespace mayfly::testing
