#include "fixture/rows/csv_layout.hpp"
#include "fuzz.hpp"

namespace mayfly {

void fuzz(std::string_view input) {
  require(formats::unescape_copy_text(input).size() <= input.size());
  const InputFile file(input);
  fixture::UserTable table{.name = "t"};
  table.add({"id", fixture::Column::Kind::integer});
  table.add({"name"});
  table.add({"country"});
  table.add({"flows_to", fixture::Column::Kind::date});
  fixture::FixtureSpec spec;
  if (input.size() % 4 == 1) spec.rows.columns = {"name", "", "id"};
  if (input.size() % 8 == 2) spec.encoding = "utf-8";
  const fixture::CsvLayout layout = fixture::find_layout(file.path(), spec, table);
  formats::CsvReader reader(formats::TextReader(file.path(), spec.encoding), layout.dialect);
  size_t bytes = 0;
  for (std::span<const formats::CsvField> fields; !(fields = reader.next()).empty();) {
    for (const auto& field : fields) bytes += std::string(field.text).size();
  }
  require(bytes <= input.size() || input.starts_with("\x1f\x8b"));
}

}  // namespace mayfly
