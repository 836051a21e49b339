#include "postgres/quote.hpp"

#include "base/strings.hpp"

namespace mayfly::postgres {

std::string quote_identifier(std::string_view name) {
  return '"' + replace_all(name, "\"", "\"\"") + '"';
}

std::string quote_literal(std::string_view text) {
  const std::string opening = text.contains("\\") ? " E'" : "'";
  return opening + replace_all(replace_all(text, "\\", "\\\\"), "'", "''") + "'";
}

std::string quote_connection_value(std::string_view text) {
  return "'" + replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'") + "'";
}

std::string create_database_sql(std::string_view name, std::string_view source, int major) {
  return "CREATE DATABASE " + quote_identifier(name) + " TEMPLATE " + quote_identifier(source) +
         (major >= 15 ? " STRATEGY FILE_COPY" : "");
}

}  // namespace mayfly::postgres
