#include "gateway/statement.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "base/characters.hpp"
#include "base/strings.hpp"
#include "fixture/sql/lexer.hpp"

namespace mayfly::gateway {
namespace {

using fixture::SqlToken;

/// The tokens of one statement, which are taken from the front.
struct Tokens {
  std::vector<SqlToken> list;
  std::string_view text;  ///< With its semicolon.
  size_t next = 0;

  [[nodiscard]] bool is_empty() const { return next == list.size(); }
  [[nodiscard]] bool is_at(SqlToken::Kind kind) const {
    return !is_empty() && list[next].kind == kind;
  }

  /// Takes a keyword, given in lower case, or a symbol.
  bool take(std::string_view word) {
    const bool is_there = (is_at(SqlToken::Kind::word) || is_at(SqlToken::Kind::symbol)) &&
                          to_lower(list[next].text) == word;
    next += is_there ? 1 : 0;
    return is_there;
  }

  std::optional<std::string> take_name() {
    if (is_at(SqlToken::Kind::word)) return to_lower(list[next++].text);
    if (is_at(SqlToken::Kind::name)) return replace_all(list[next++].text, "\"\"", "\"");
    return std::nullopt;
  }
};

/// Leaves out empty statements.
std::vector<Tokens> statements_of(std::string_view sql) {
  std::vector<Tokens> statements(1);
  const char* start = sql.data();
  fixture::SqlLexer([&](const SqlToken& token) {
    if (token.kind != SqlToken::Kind::end) return statements.back().list.push_back(token);
    const char* end = token.text.data() + 1;
    statements.back().text = {std::exchange(start, end), end};
    statements.emplace_back();
  }).feed(sql);
  statements.back().text = {start, sql.data() + sql.size()};
  std::erase_if(statements, [](const Tokens& tokens) { return tokens.is_empty(); });
  return statements;
}

bool take_text_type(Tokens& tokens) {
  return tokens.take("text") || tokens.take("varchar") || tokens.take("name");
}

/// False if there is a cast to another type.
bool skip_cast(Tokens& tokens) {
  return !tokens.take(":") || (tokens.take(":") && take_text_type(tokens));
}

std::optional<Call::Argument> take_constant(Tokens& tokens) {
  if (tokens.take("null")) return Call::Argument{};
  if (tokens.take("$")) {
    const auto number = parse_number<std::uint8_t>(tokens.take_name().value_or(""));
    if (number.value_or(0) == 0) return std::nullopt;
    return Call::Argument{.parameter = *number};
  }
  if (!tokens.is_at(SqlToken::Kind::text)) return std::nullopt;
  const std::string_view text = tokens.list[tokens.next++].text;
  // The lexer's tokens point into the statement, after the quote that opens them.
  const bool has_dollar_quotes = *(text.data() - 1) == '$';
  if (has_dollar_quotes) return Call::Argument{std::string(text)};
  const bool has_escapes = to_lower({text.data() - 2, 1}) == "e";
  const std::string plain = replace_all(text, "''", "'");
  if (!has_escapes) return Call::Argument{plain};
  // Drivers that quote a parameter themselves escape only the backslash.
  if (replace_all(plain, "\\\\", "").contains("\\")) return std::nullopt;
  return Call::Argument{replace_all(plain, "\\\\", "\\")};
}

std::optional<Call::Argument> take_argument(Tokens& tokens) {
  const bool is_cast = tokens.take("cast");
  const bool has_brackets = tokens.take("(");
  auto argument = take_constant(tokens);
  const bool is_whole = skip_cast(tokens) &&
                        (!is_cast || (tokens.take("as") && take_text_type(tokens))) &&
                        (!has_brackets || tokens.take(")")) && skip_cast(tokens);
  return is_whole ? argument : std::nullopt;
}

std::optional<Call> call_of(Tokens tokens) {
  struct Signature {
    std::string_view name;
    Call::Function function;
    size_t fewest, most;
  };
  constexpr std::array<Signature, 4> signatures{{{"mayfly_reset", Call::Function::reset, 0, 1},
                                                 {"mayfly_save", Call::Function::save, 1, 1},
                                                 {"mayfly_keep", Call::Function::keep, 1, 2},
                                                 {"mayfly_drop", Call::Function::drop, 1, 1}}};
  if (!tokens.take("select") || (tokens.take("*") && !tokens.take("from"))) return std::nullopt;
  auto name = tokens.take_name();
  if (tokens.take(".")) name = tokens.take_name();
  const auto* signature = std::find_if(signatures.begin(), signatures.end(),
                                       [&](const Signature& known) { return known.name == name; });
  if (signature == signatures.end() || !tokens.take("(")) return std::nullopt;
  Call call{.function = signature->function, .column = std::string(signature->name)};
  while (!tokens.take(")")) {
    if (!call.arguments.empty() && !tokens.take(",")) return std::nullopt;
    const auto argument = take_argument(tokens);
    if (!argument) return std::nullopt;
    call.arguments.push_back(*argument);
  }
  if (!skip_cast(tokens)) return std::nullopt;
  if (tokens.take("as") || !tokens.is_empty()) call.column = tokens.take_name().value_or("");
  const size_t count = call.arguments.size();
  if (call.column.empty() || !tokens.is_empty() || count < signature->fewest ||
      count > signature->most) {
    return std::nullopt;
  }
  return call;
}

/// Those whose first and last arguments are constants, and whose second has no brackets.
void add_set_config_calls(Tokens& tokens, std::vector<std::pair<std::string, bool>>& settings) {
  while (!tokens.is_empty()) {
    if (!tokens.take("set_config")) {
      ++tokens.next;
    } else if (tokens.take("(") && tokens.is_at(SqlToken::Kind::text)) {
      const std::string name = to_lower(tokens.list[tokens.next].text);
      while (!tokens.is_empty() && !tokens.take(")")) ++tokens.next;
      settings.emplace_back(name, to_lower(tokens.list[tokens.next - 2].text) != "false");
    }
  }
}

}  // namespace

size_t Call::parameter_count() const {
  size_t count = 0;
  for (const auto& argument : arguments) count = std::max(count, argument.parameter);
  return count;
}

std::optional<Call> read_call(std::string_view sql) {
  if (!mentions(sql, "mayfly_")) return std::nullopt;
  const std::vector<Tokens> statements = statements_of(sql);
  return statements.size() == 1 ? call_of(statements.front()) : std::nullopt;
}

std::vector<std::string> split_at_calls(std::string_view sql) {
  if (!mentions(sql, "mayfly_")) return {};
  std::vector<std::string> parts;
  bool has_call = false;
  bool starts_part = true;
  for (const Tokens& statement : statements_of(sql)) {
    const bool is_call = call_of(statement).has_value();
    if (std::exchange(starts_part, is_call) || is_call) parts.emplace_back();
    parts.back() += statement.text;
    has_call |= is_call;
  }
  if (!has_call) parts.clear();
  return parts;
}

Verb verb_of(std::string_view sql) {
  std::vector<Tokens> statements = statements_of(sql);
  if (statements.empty()) return Verb::other;
  Tokens& tokens = statements.front();
  if (tokens.take("commit") || tokens.take("end")) return Verb::commit;
  if (tokens.take("deallocate")) return Verb::deallocate;
  if (tokens.take("discard") && tokens.take("all")) return Verb::discard;
  if (!tokens.take("rollback") && !tokens.take("abort")) return Verb::other;
  if (!tokens.take("work")) tokens.take("transaction");
  return tokens.take("to") ? Verb::other : Verb::rollback;
}

std::vector<std::string> prepared_names(std::string_view sql) {
  std::vector<std::string> names;
  if (!mentions(sql, "execute") && !mentions(sql, "deallocate") && !mentions(sql, "prepare")) {
    return names;
  }
  for (Tokens& tokens : statements_of(sql)) {
    while (!tokens.is_empty()) {
      if (!tokens.take("execute") && !tokens.take("deallocate") && !tokens.take("prepare")) {
        ++tokens.next;
        continue;
      }
      tokens.take("prepare");
      if (auto name = tokens.take_name()) names.push_back(std::move(*name));
    }
  }
  return names;
}

std::optional<std::string> prepared_body(std::string_view sql, std::string_view name) {
  std::optional<std::string> body;
  for (Tokens& tokens : statements_of(sql)) {
    if (!tokens.take("prepare") || tokens.take_name() != name) continue;
    while (!tokens.is_empty() && !tokens.take("as")) ++tokens.next;
    const std::string_view as = tokens.list[tokens.next - 1].text;
    body.emplace(as.data() + as.size(), tokens.text.data() + tokens.text.size());
  }
  return body;
}

std::vector<std::pair<std::string, bool>> set_statements(std::string_view sql) {
  std::vector<std::pair<std::string, bool>> settings;
  if (!mentions(sql, "set")) return settings;
  for (Tokens& tokens : statements_of(sql)) {
    if (!tokens.take("set")) {
      add_set_config_calls(tokens, settings);
      continue;
    }
    const bool is_local = !tokens.take("session") && tokens.take("local");
    std::string name = tokens.take_name().value_or("");
    while (tokens.take(".")) name += "." + tokens.take_name().value_or("");
    if (name == "time") name = "timezone";
    if (name == "authorization" || name == "session") name = "session_authorization";
    settings.emplace_back(to_lower(name), is_local);
  }
  return settings;
}

std::optional<std::string> dropped_database(std::string_view sql) {
  if (!mentions(sql, "database") || !mentions(sql, "drop")) return std::nullopt;
  for (Tokens& tokens : statements_of(sql)) {
    if (!tokens.take("drop") || !tokens.take("database")) continue;
    if (tokens.take("if")) tokens.take("exists");
    return tokens.take_name();
  }
  return std::nullopt;
}

bool mentions(std::string_view sql, std::string_view word) {
  // Setting this bit turns an upper-case letter into its lower-case one.
  constexpr char case_bit = 0x20;
  return std::search(sql.begin(), sql.end(), word.begin(), word.end(), [](char one, char other) {
           return (one | case_bit) == (other | case_bit);
         }) != sql.end();
}

}  // namespace mayfly::gateway
