#include "postgres/quote.hpp"

#include "os/text.hpp"

namespace mayfly {

std::string quote_identifier(std::string_view name) {
  return '"' + replace_all(name, "\"", "\"\"") + '"';
}

std::string quote_literal(std::string_view text) {
  const std::string opening = contains(text, "\\") ? " E'" : "'";
  return opening + replace_all(replace_all(text, "\\", "\\\\"), "'", "''") + "'";
}

std::string quote_connection_value(std::string_view text) {
  return "'" + replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'") + "'";
}

}  // namespace mayfly
