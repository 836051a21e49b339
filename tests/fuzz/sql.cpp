#include "fixture/sql/facts.hpp"
#include "fuzz.hpp"

namespace mayfly {

void fuzz(std::string_view input) {
  // No input may name a real file: paths are relative to a folder that is not there.
  for (size_t at = input.find('/'); at != std::string_view::npos; at = input.find('/', at + 1)) {
    if (at == 0 || (input[at - 1] != '*' && !input.substr(at).starts_with("/*"))) return;
  }
  const fixture::FixtureSpec spec{.sql = std::string(input), .folder = "/dev/null/none"};
  const fixture::Step step{
      input.size() % 2 == 0 ? fixture::Step::Kind::script : fixture::Step::Kind::flyway_migration,
      std::make_shared<fixture::FixtureSpec>(spec)};
  for (const auto& [first, last] : fixture::facts_of(step).down_sections) require(first <= last);
}

}  // namespace mayfly
