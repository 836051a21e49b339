#include "gateway/statement.hpp"

#include "postgres/quote.hpp"
#include "support/generate.hpp"
#include "support/project.hpp"

namespace mayfly::testing {
namespace {

using namespace gateway;
using Names = std::vector<std::string>;

TEST_CASE("a call is read in every spelling that drivers send") {
  for (const char* sql :
       {"SELECT mayfly_reset()", "/* a /* b */ */ select\nMAYFLY_RESET ( ) ;; -- c",
        "SELECT * FROM public.\"mayfly_reset\"() AS r", "SELECT mayfly_reset($1::VARCHAR) r",
        "SELECT mayfly_reset(CAST($1 AS text))::text", "SELECT mayfly_reset(('a'::varchar))",
        "SELECT mayfly_reset(NULL)", "SELECT mayfly_reset($x$a$x$)"}) {
    CHECK_MESSAGE(read_call(sql).has_value(), sql);
  }
  for (const char* sql :
       {"SELECT 'mayfly_reset()'", "-- SELECT mayfly_reset()", "SELECT mayfly_reset() WHERE false",
        "SELECT mayfly_reset('a' || 'b')", "SELECT mayfly_reset($0)", "SELECT mayfly_reset(E'\\n')",
        "SELECT mayfly_reset('a', 'b')", "SELECT mayfly_reset("}) {
    CHECK_MESSAGE(!read_call(sql).has_value(), sql);
  }
}

TEST_CASE("a call's argument is read as it was quoted") {
  std::mt19937 random(1);
  for (int count = 0; count < 2000; ++count) {
    const std::string label = awkward_text(random);
    const std::string sql = "SELECT mayfly_keep(" + postgres::quote_literal(label) + ")";
    CHECK(read_call(sql).value().arguments.at(0).text == label);
    CHECK(split_at_calls("SELECT 1;SELECT 2;" + sql + ";" + sql) ==
          Names{"SELECT 1;SELECT 2;", sql + ";", sql});
  }
}

TEST_CASE("a setting is for the session only where the text says so") {
  CHECK(set_statements("SET LOCAL a.b = 1; SET SESSION AUTHORIZATION x; UPDATE t SET v = 1;"
                       "SELECT set_config('C.d', $1, FALSE), set_config('e.f', 'x', $2)") ==
        std::vector<std::pair<std::string, bool>>{
            {"a.b", true}, {"session_authorization", false}, {"c.d", false}, {"e.f", true}});
}

TEST_CASE("a statement's verb is told from its first words") {
  CHECK(verb_of("/* c */ Rollback work") == Verb::rollback);
  CHECK(verb_of("ROLLBACK TRANSACTION TO s") == Verb::other);
  CHECK(verb_of("END") == Verb::commit);
  CHECK(prepared_names("EXPLAIN EXECUTE A(1); DEALLOCATE PREPARE \"B\"") == Names{"a", "B"});
  CHECK(dropped_database("drop database if exists \"test__A\" with (force)") == "test__A");
}

}  // namespace
}  // namespace mayfly::testing
