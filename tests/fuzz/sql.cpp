#include "fixture/sql/archive.hpp"
#include "fixture/sql/dump.hpp"
#include "fixture/sql/facts.hpp"
#include "fuzz.hpp"

namespace mayfly {

void fuzz(std::string_view input) {
  // No input may name a real file: paths are relative to a folder that is not there.
  for (size_t at = input.find('/'); at != std::string_view::npos; at = input.find('/', at + 1)) {
    if (at == 0 || (input[at - 1] != '*' && !input.substr(at).starts_with("/*"))) return;
  }
  const fixture::FixtureSpec spec{.sql = std::string(input), .folder = "/dev/null/none"};
  const fixture::Step step{fixture::Step::Kind::script,
                           std::make_shared<fixture::FixtureSpec>(spec)};
  for (const auto line : fixture::facts_of(step).dump_lines) require(line > 0);
  if (fixture::DumpAdapter::wants(input, true))
    require(fixture::DumpAdapter(13, "app").adapt(input).ends_with('\n'));

  const auto source = [&](size_t count) {
    if (count > input.size()) throw Error("cut short");
    return std::string(std::exchange(input, input.substr(count)).substr(0, count));
  };
  fixture::ArchiveContents contents(source, "archive");
  contents.lower_format(13);
  require(contents.encode().starts_with("PGDMP"));
}

}  // namespace mayfly
