#pragma once

#include <string>
#include <string_view>

namespace mayfly::postgres {

/// An SQL name, always in double quotes.
std::string quote_identifier(std::string_view name);

/// An SQL string that reads the same whatever standard_conforming_strings is.
std::string quote_literal(std::string_view text);

/// A value in a libpq keyword/value connection string.
std::string quote_connection_value(std::string_view text);

/// CREATE DATABASE by copying files, the quicker way. More options can be appended.
std::string create_database_sql(std::string_view name, std::string_view source, int major);

}  // namespace mayfly::postgres
