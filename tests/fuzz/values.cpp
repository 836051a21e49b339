#include "fixture/values.hpp"

#include "fuzz.hpp"
#include "os/text.hpp"

namespace mayfly {

void fuzz(std::string_view input) {
  using enum Column::Kind;
  const auto lines = split(input, '\n');
  const Column column{"c", std::vector{integer, decimal, date, bytes}[input.size() % 4]};
  RowSource source{.columns = {&column}};
  if (input.size() % 3 == 0) source.options.date_order = DateOrder::ymd;
  source.read = [&](const RowVisitor& visit) {
    for (const auto& line : lines) {
      const Cell cell{Cell::Kind::text, line, 1};
      visit(1, {&cell, 1});
    }
  };
  Values values(source);
  source.read([&](LineNumber, std::span<const Cell> cells) {
    const auto value = values.convert(0, cells[0]);
    require(!value || std::string(*value).size() < cells[0].text.size() + 200);
    return true;
  });
}

}  // namespace mayfly
