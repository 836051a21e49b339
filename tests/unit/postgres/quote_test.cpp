#include "postgres/quote.hpp"

#include "support/generate.hpp"
#include "support/project.hpp"
#include "support/sandboxes.hpp"

namespace mayfly::testing {
namespace {

TEST_CASE("the server reads quoted names and strings back unchanged") {
  const sandbox::Sandbox sandbox(seeded_with("SELECT"));
  postgres::Connection connection(sandbox.endpoint());
  std::mt19937 random(1);
  for (int i = 0; i < 400; ++i) {
    if (i == 200) connection.query("SET standard_conforming_strings = off");
    const std::string text = awkward_text(random) + "x";
    REQUIRE(connection.query(fmt::format(
                "SELECT key, value FROM (SELECT {}::text AS {}) r, json_each_text(to_json(r))",
                postgres::quote_literal(text), postgres::quote_identifier(text))) ==
            postgres::Rows{{text, text}});
  }
}

TEST_CASE("libpq reads URLs and connection values back unchanged") {
  std::mt19937 random(2);
  for (int i = 0; i < 400; ++i) {
    const auto text = [&] { return awkward_text(random) + "x"; };
    const postgres::Endpoint endpoint{i % 2 == 0 ? "::1" : "/" + text(), 1 + i, text(), text(),
                                      text()};
    const postgres::ConnectionKeywords expected{{"host", endpoint.host},
                                                {"port", std::to_string(endpoint.port)},
                                                {"user", endpoint.user},
                                                {"password", endpoint.password},
                                                {"dbname", endpoint.database}};
    REQUIRE(postgres::parse_connection_string(endpoint.url()) == expected);
    REQUIRE(postgres::parse_connection_string("user=" +
                                              postgres::quote_connection_value(endpoint.user)) ==
            postgres::ConnectionKeywords{{"user", endpoint.user}});
  }
}

TEST_CASE("a template is filled in once, and keeps other braces") {
  const postgres::Endpoint endpoint{"h", 5, "{host}", "p", "d"};
  CHECK(endpoint.expand(R"({"at": "{user}@{host}:{port}"} {} {)") ==
        R"({"at": "{host}@h:5"} {} {)");
  CHECK_THROWS_AS(static_cast<void>(endpoint.expand("{hots}")), Error);
}

}  // namespace
}  // namespace mayfly::testing
