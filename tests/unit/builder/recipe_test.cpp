#include "builder/recipe.hpp"

#include <set>

#include "builder/provenance.hpp"
#include "support/project.hpp"
#include "support/sandboxes.hpp"

namespace mayfly::testing {
namespace {

using namespace std::chrono_literals;
using Edit = std::function<void(sandbox::SandboxOptions&)>;

TEST_CASE_FIXTURE(TempFolder, "the key covers all that shapes a snapshot, and nothing else") {
  const auto key_after = [&](const Edit& edit) {
    sandbox::SandboxOptions options = seeded_with("select");
    options.spec.fixtures.push_back({.path = write("t.csv", "a\n")});
    options.spec.fixtures.push_back({.kind = fixture::FixtureSpec::Kind::command,
                                     .command = {"a", "b"},
                                     .inputs = {"in"},
                                     .folder = path()});
    remove_tree(path() / "in");
    write("in/a", "1");
    edit(options);
    return builder::make_recipe(options.spec).key();
  };
  const std::string plain = key_after([](auto&) {});
  std::set<std::string> keys{plain};
  for (const Edit& edit : std::vector<Edit>{
           [](auto& o) { o.spec.database = "other"; },
           [](auto& o) { o.spec.user = "other"; },
           [](auto& o) { o.spec.further_databases = {"other"}; },
           [](auto& o) { o.spec.fixtures[0].database = "other"; },
           [](auto& o) { o.spec.isolation = pool::IsolationMethod::clone; },
           [](auto& o) { o.spec.superuser = false; },
           [](auto& o) { o.spec.settings["timezone"] = "CET"; },
           [](auto& o) { o.spec.initdb.locale = "C"; },
           [](auto& o) { o.spec.initdb.arguments = {"-k"}; },
           [](auto& o) { o.spec.extra_variables["MODE"] = "a"; },
           [](auto& o) { o.spec.fixtures[0].sql += " 1"; },
           [](auto& o) { std::swap(o.spec.fixtures[0], o.spec.fixtures[1]); },
           [](auto& o) { o.spec.fixtures[1].encoding = "latin1"; },
           [](auto& o) { o.spec.fixtures[1].literal = true; },
           [](auto& o) { o.spec.fixtures[1].rows.table = "u"; },
           [](auto& o) { o.spec.fixtures[1].rows.columns = {""}; },
           [](auto& o) { o.spec.fixtures[1].rows.header = false; },
           [](auto& o) { o.spec.fixtures[1].rows.delimiter = ','; },
           [](auto& o) { o.spec.fixtures[1].rows.null = ""; },
           [](auto& o) { o.spec.fixtures[1].rows.escapes = false; },
           [](auto& o) { o.spec.fixtures[1].rows.decimal = ','; },
           [](auto& o) { o.spec.fixtures[1].rows.date_order = fixture::DateOrder::dmy; },
           [](auto& o) { o.spec.fixtures[2].command = {"a b"}; },
           [&](auto& o) { o.spec.fixtures[1].path = write("u.csv", "a\n"); },
           [&](auto&) { write("in/a", "2"); },
           [&](auto&) { write("in/deep/b", ""); },
           [&](auto&) { fs::rename(path() / "in/a", path() / "in/b"); },
       }) {
    CAPTURE(keys.size());
    CHECK(keys.insert(key_after(edit)).second);
  }
  CHECK(key_after([&](sandbox::SandboxOptions& o) {
          o.run.password = "secret";
          o.run.durable = true;
          o.run.network.port = 1234;
          o.spec.fixtures[0].origin = "elsewhere";
          o.spec.fixtures[1].path = write("moved/t.csv", "a\n");
          write("in/__pycache__/a.pyc", "");
        }) == plain);
}

TEST_CASE("a stored time lasts its age limit, within one day, and is inherited") {
  const snapshot::Time noon = std::chrono::sys_days(std::chrono::year(2030) / 1 / 1) + 12h;
  sandbox::SandboxOptions options = seeded_with("create table t as select now()");
  options.spec.fixtures.push_back(seeded_with("create table u ()").spec.fixtures[0]);
  const builder::Recipe recipe = builder::make_recipe(options.spec);
  snapshot::Provenance later;
  builder::record_stage(later, recipe, {1, noon}, {.clock_step = 0});
  builder::record_stage(later, recipe, {2, noon + 50min}, {.clock_step = 1});
  CHECK_FALSE(builder::expiry(later, 1h, noon + 59min));
  CHECK(builder::expiry(later, 1h, noon + 61min));
  CHECK(builder::expiry(later, 1h, noon - 2h));
  CHECK(builder::expiry(later, 20h, noon + 12h));
  CHECK_FALSE(builder::expiry(later, 48h, noon + 47h));
}

}  // namespace
}  // namespace mayfly::testing
