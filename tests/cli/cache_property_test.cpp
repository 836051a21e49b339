#include <random>

#include "support/cached.hpp"

namespace mayfly::testing {
namespace {

/// A project with a step of each kind. Values are few, so that edits often undo each other.
struct Edited : Cached {
  explicit Edited(unsigned seed) : random(seed) {
    fs::permissions(path(), fs::perms::others_exec, fs::perm_options::add);
    write("m/0.sql", "create table log (id serial, v text); -- " + std::string(150000, 'x'));
    write("main.sql", fmt::format(R"(\ir part.sql
select format('copy log (v) from %L', '{}/server.txt') \gexec
\set ON_ERROR_STOP off
\i optional.sql
)",
                                  path().string()));
    write("seed.sh", R"(
      for f in seeds/*; do psql -Xc "insert into log (v) values ('$f $(cat $f) $N');"; done)");
    for (const char* file : {"server.txt", "seeds/0"}) write(file, "0\n");
    write("part.sql", "");
    write("log.csv", "v\n0\n");
    configure();
  }

  size_t pick(size_t choices) { return random() % choices; }

  std::string statement() {
    const std::string value = std::to_string(pick(3));
    const std::vector<std::string> forms{"insert into log (v) values ('" + value + "')",
                                         "insert into log (v) values (current_setting('work_mem'))",
                                         "alter database test set work_mem = '" + value + "1MB'",
                                         "alter system set work_mem = '" + value + "2MB'",
                                         "insert into log (v) select count(*) from log"};
    return forms[pick(forms.size())];
  }

  void configure() { write("mayfly.yaml", "fixtures: [m, " + join(steps, ", ") + "]"); }

  void write_or_remove(const std::string& name, const std::string& text) {
    if (pick(3) == 0) {
      fs::remove(path() / name);
    } else {
      write(name, text);
    }
  }

  void edit() {
    const std::string value = std::to_string(pick(3));
    const std::vector<std::function<void()>> edits{
        [&] { write(fmt::format("m/{}.sql", ++migrations), statement()); },
        [&] { write_or_remove(fmt::format("m/{}.sql", 1 + pick(migrations + 1)), statement()); },
        [&] { write("part.sql", statement()); },
        [&] { write_or_remove("optional.sql", statement()); },
        [&] { write("server.txt", value + "\n"); },
        [&] { write("log.csv", "v\n" + value + "\n"); },
        [&] { write_or_remove(fmt::format("seeds/{}", 1 + pick(2)), value); },
        [&] { environment["N"] = value; },
        [&] { std::swap(steps[pick(steps.size())], steps.back()); },
        [&] { steps.push_back("sql: \"" + statement() + "\""); }};
    edits[pick(edits.size())]();
    configure();
  }

  [[nodiscard]] std::string dump(const std::string& options) const {
    const Outcome outcome =
        shell("mayfly run " + options + " -- pg_dump -C > dump && grep -v restrict dump");
    REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);
    return outcome.output;
  }

  std::mt19937 random;
  size_t migrations = 0;
  std::vector<std::string> steps{"main.sql", "log.csv", "command: [sh, seed.sh]"};
};

TEST_CASE("after any edits, a cached run gives what --no-cache gives") {
  // More rounds make a soak test.
  const auto rounds =
      parse_number<unsigned>(inherited_variable("MAYFLY_TEST_ROUNDS").value_or("1"));
  for (unsigned seed = 0; seed < rounds.value_or(1); ++seed) {
    Edited project(seed);
    for (int round = 0; round < 8; ++round) {
      INFO("seed ", seed, ", round ", round);
      const std::string cached = project.dump("");
      CHECK_CONTAINS(cached, "seeds/0 0");
      REQUIRE(cached == project.dump("--no-cache"));
      for (size_t edits = 1 + project.pick(2); edits > 0; --edits) project.edit();
    }
  }
}

}  // namespace
}  // namespace mayfly::testing
