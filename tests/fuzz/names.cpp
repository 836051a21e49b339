#include "fixture/listing.hpp"
#include "fixture/sections.hpp"
#include "fuzz.hpp"

namespace mayfly {

void fuzz(std::string_view input) {
  const FileName name(input);
  require(name.stem.size() <= input.size());
  if (const auto version = leading_version(input)) require(*version >= Version());
  if (const auto parsed = flyway_name(name.stem)) require(parsed->prefix == name.stem[0]);
  require(marker_of(input) == Marker::none || input.find("--") != std::string_view::npos);
}

}  // namespace mayfly
