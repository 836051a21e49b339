#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What the gateway reads in the text of a statement.

namespace mayfly::gateway {

/// A statement such as `SELECT mayfly_reset()`, which the gateway runs itself.
struct Call {
  enum class Function { reset, save, keep, drop };

  struct Argument {
    std::string text;      ///< Empty for NULL.
    size_t parameter = 0;  ///< The number in $1, if the text comes with Bind.
  };

  Function function = Function::reset;
  std::vector<Argument> arguments;
  std::string column;

  [[nodiscard]] size_t parameter_count() const;
};

/// Nothing unless `sql` is one call and no more.
std::optional<Call> read_call(std::string_view sql);

/// Cuts a query of several statements into its calls and what stands between them. Empty if it has
/// no call.
std::vector<std::string> split_at_calls(std::string_view sql);

/// The statements that matter to a session which has lost something in a reset.
enum class Verb { commit, rollback, discard, deallocate, other };

/// Of the first statement.
Verb verb_of(std::string_view sql);

/// The names that follow EXECUTE, DEALLOCATE or PREPARE.
std::vector<std::string> prepared_names(std::string_view sql);

/// What follows AS in the last PREPARE of `name`. PostgreSQL records the whole query around it.
std::optional<std::string> prepared_body(std::string_view sql, std::string_view name);

/// The setting that each SET or set_config names, and whether it may be for the transaction only.
std::vector<std::pair<std::string, bool>> set_statements(std::string_view sql);

/// The name in DROP DATABASE.
std::optional<std::string> dropped_database(std::string_view sql);

/// Whether `sql` holds the lower-case `word` in any case.
bool mentions(std::string_view sql, std::string_view word);

}  // namespace mayfly::gateway
