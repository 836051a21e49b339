#include "fixture/migrations/listing.hpp"
#include "fixture/migrations/markers.hpp"
#include "fuzz.hpp"

namespace mayfly {

void fuzz(std::string_view input) {
  const fixture::FileName name(input);
  require(name.stem.size() <= input.size());
  if (const auto version = fixture::leading_version(input)) require(*version >= fixture::Version());
  if (const auto parsed = fixture::flyway_name(name.stem)) require(parsed->prefix == name.stem[0]);
  require(fixture::marker_of(fixture::MigrationTool::goose, input) == fixture::Marker::none ||
          input.contains("--"));
}

}  // namespace mayfly
