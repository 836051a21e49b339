#include "sandbox/recipe.hpp"

#include <set>

#include "sandbox/provenance.hpp"
#include "support/project.hpp"
#include "support/sandboxes.hpp"

namespace mayfly::testing {
namespace {

using namespace std::chrono_literals;
using Edit = std::function<void(SandboxOptions&)>;

TEST_CASE_FIXTURE(TempFolder, "the key covers all that shapes a snapshot, and nothing else") {
  const auto key_after = [&](const Edit& edit) {
    SandboxOptions options = seeded_with("select");
    options.fixtures.push_back({.path = write("t.csv", "a\n")});
    options.fixtures.push_back({.kind = FixtureSpec::Kind::command,
                                .command = {"a", "b"},
                                .inputs = {"in"},
                                .folder = path()});
    remove_tree(path() / "in");
    write("in/a", "1");
    edit(options);
    return make_recipe(options).key();
  };
  const std::string plain = key_after([](auto&) {});
  std::set<std::string> keys{plain};
  for (const Edit& edit : std::vector<Edit>{
           [](auto& o) { o.database = "other"; },
           [](auto& o) { o.user = "other"; },
           [](auto& o) { o.superuser = false; },
           [](auto& o) { o.settings["timezone"] = "CET"; },
           [](auto& o) { o.initdb.locale = "C"; },
           [](auto& o) { o.initdb.arguments = {"-k"}; },
           [](auto& o) { o.extra_variables["MODE"] = "a"; },
           [](auto& o) { o.fixtures[0].sql += " 1"; },
           [](auto& o) { std::swap(o.fixtures[0], o.fixtures[1]); },
           [](auto& o) { o.fixtures[1].encoding = "latin1"; },
           [](auto& o) { o.fixtures[1].literal = true; },
           [](auto& o) { o.fixtures[1].rows.table = "u"; },
           [](auto& o) { o.fixtures[1].rows.columns = {""}; },
           [](auto& o) { o.fixtures[1].rows.header = false; },
           [](auto& o) { o.fixtures[1].rows.delimiter = ','; },
           [](auto& o) { o.fixtures[1].rows.null = ""; },
           [](auto& o) { o.fixtures[1].rows.escapes = false; },
           [](auto& o) { o.fixtures[1].rows.decimal = ','; },
           [](auto& o) { o.fixtures[1].rows.date_order = DateOrder::dmy; },
           [](auto& o) { o.fixtures[2].command = {"a b"}; },
           [&](auto& o) { o.fixtures[1].path = write("u.csv", "a\n"); },
           [&](auto&) { write("in/a", "2"); },
           [&](auto&) { write("in/deep/b", ""); },
           [&](auto&) { fs::rename(path() / "in/a", path() / "in/b"); },
       }) {
    CAPTURE(keys.size());
    CHECK(keys.insert(key_after(edit)).second);
  }
  CHECK(key_after([&](SandboxOptions& o) {
          o.password = "secret";
          o.durable = true;
          o.network.port = 1234;
          o.fixtures[0].origin = "elsewhere";
          o.fixtures[1].path = write("moved/t.csv", "a\n");
          write("in/__pycache__/a.pyc", "");
        }) == plain);
}

TEST_CASE("a stored time lasts its age limit, within one day, and is inherited") {
  const Time noon = std::chrono::sys_days(std::chrono::year(2030) / 1 / 1) + 12h;
  SandboxOptions options = seeded_with("create table t as select now()");
  options.fixtures.push_back(seeded_with("create table u ()").fixtures[0]);
  const Recipe recipe = make_recipe(options);
  Snapshot::Notes first;
  Snapshot::Notes later;
  record_provenance(first, {}, recipe, {0, 1, noon});
  record_provenance(later, first, recipe, {1, 2, noon + 50min});
  CHECK_FALSE(expiry(later, 1h, noon + 59min));
  CHECK(expiry(later, 1h, noon + 61min));
  CHECK(expiry(later, 1h, noon - 2h));
  CHECK(expiry(later, 20h, noon + 12h));
  CHECK_FALSE(expiry(later, 48h, noon + 47h));
}

}  // namespace
}  // namespace mayfly::testing
