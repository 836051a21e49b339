#include "fixture/rows/values.hpp"

#include "base/strings.hpp"
#include "fuzz.hpp"

namespace mayfly {

void fuzz(std::string_view input) {
  using enum fixture::Column::Kind;
  const auto lines = split(input, '\n');
  const fixture::Column column{"c", std::vector{integer, decimal, date, bytes}[input.size() % 4]};
  fixture::RowSource source{.columns = {&column}};
  if (input.size() % 3 == 0) source.options.date_order = fixture::DateOrder::ymd;
  source.read = [&](const fixture::RowVisitor& visit) {
    for (const auto& line : lines) {
      const fixture::Cell cell{fixture::Cell::Kind::text, line, 1};
      visit(1, {&cell, 1});
    }
  };
  fixture::Values values(source);
  source.read([&](formats::LineNumber, std::span<const fixture::Cell> cells) {
    const auto value = values.convert(0, cells[0]);
    require(!value || std::string(*value).size() < cells[0].text.size() + 200);
    return true;
  });
}

}  // namespace mayfly
