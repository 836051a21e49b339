#include "cli/output/variable_format.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "cli/output/console.hpp"
#include "formats/json.hpp"
#include "postgres/access.hpp"

namespace mayfly::cli {
namespace {

bool has_any(std::string_view text, std::string_view characters) {
  return text.find_first_of(characters) != std::string_view::npos;
}

/// Whether `name` is of letters, digits, underscores and `others`, and starts with no digit.
bool is_name(const std::string& name, const std::string& others = "") {
  const std::string allowed = "abcdefghijklmnopqrstuvwxyz_0123456789" + others;
  return to_lower(name).find_first_not_of(allowed) == std::string::npos &&
         !has_any(name.substr(0, 1), "0123456789");
}

[[noreturn]] void refuse(const std::string& name, std::string_view format, std::string_view why) {
  throw Error("--format {} cannot carry {}: {}; change it, or use `mayfly exec` with --format none",
              format, name, why);
}

std::string sh_line(const std::string& name, const std::string& value) {
  if (!is_name(name)) refuse(name, "sh", "that is no name of a shell variable");
  return fmt::format("export {}={}\n", name, shell_quote(value));
}

bool needs_escapes(std::string_view value) {
  return has_any(value, "'\r") || value.contains("\\\\") || value.ends_with('\\');
}

std::string dotenv_line(const std::string& name, const std::string& value) {
  if (!is_name(name, ".")) refuse(name, "dotenv", "that is no name in a .env file");
  if (!needs_escapes(value)) return fmt::format("{}={}\n", name, shell_quote(value));
  // People feed these files to a shell too, and only a shell would remove a backslash before it.
  if (value.contains("`")) refuse(name, "dotenv", "it has a backtick and needs double quotes");
  std::string escaped;
  for (const char c : value) {
    if (has_any("\\\"$\r", {&c, 1})) escaped += '\\';
    escaped += c == '\r' ? 'r' : c;
  }
  return fmt::format("{}=\"{}\"\n", name, escaped);
}

bool dotenv_readers_agree(std::string_view value) {
  return needs_escapes(value) ? !has_any(value, "\\\"$") : !value.contains("${");
}

/// A reader that stumbles over a value may swallow the lines after it, so such values go last.
std::string dotenv_file(const Environment& variables) {
  std::string agreed;
  std::string disputed;
  for (const auto& [name, value] : variables) {
    (dotenv_readers_agree(value) ? agreed : disputed) += dotenv_line(name, value);
  }
  return agreed + disputed;
}

std::string github_line(const std::string& name, const std::string& value) {
  if (!is_name(name, ".-")) refuse(name, "github", "that is no name in GITHUB_ENV");
  if (!has_any(value, "\n\r")) return fmt::format("{}={}\n", name, value);
  std::string delimiter = "EOF";
  while (value.contains(delimiter)) delimiter += '_';
  return fmt::format("{0}<<{1}\n{2}\n{1}\n", name, delimiter, value);
}

formats::Json::Object json_members(const Environment& variables) {
  for (const auto& [name, value] : variables) {
    // The writer replaces what is not UTF-8, so such text does not come back the same.
    const std::string text = name + "=" + value;
    if (*formats::parse_json(formats::Json(text).line()).get<std::string>() != text)
      refuse(name, "json", "it is not UTF-8");
  }
  return {variables.begin(), variables.end()};
}

/// The semicolon keeps `eval $(mayfly env)` working without its quotes.
std::string unset_displaced(const Environment& variables) {
  std::string lines;
  for (const auto& name : postgres::displaced_variables(variables)) {
    if (is_name(name)) lines += fmt::format("unset {};\n", name);
  }
  return lines;
}

void mask_secrets(const Environment& variables, const std::string& password) {
  std::string masks = github_mask(password);
  if (percent_encode(password) != password) masks += github_mask(percent_encode(password));
  if (variables.contains("MAYFLY_API")) masks += github_mask(variables.at("MAYFLY_API"));
  write_all(STDERR_FILENO, masks);
}

}  // namespace

VariableFormat parse_variable_format(const std::string& name) {
  const auto names = split(variable_format_names, '|');
  const auto found = std::find(names.begin(), names.end(), to_lower(name));
  if (found == names.end()) throw Error("'{}' is none of {}", name, join(names, ", "));
  return static_cast<VariableFormat>(found - names.begin());
}

std::string format_variables(const Environment& variables, VariableFormat format) {
  if (format == VariableFormat::none) return "";
  if (format == VariableFormat::json) return formats::Json(json_members(variables)).indented();
  if (format == VariableFormat::dotenv) return dotenv_file(variables);
  const auto line = format == VariableFormat::sh ? sh_line : github_line;
  std::string text;
  for (const auto& [name, value] : variables) text += line(name, value);
  return text;
}

std::string github_mask(const std::string& secret) {
  const std::string escaped =
      replace_all(replace_all(replace_all(secret, "%", "%25"), "\r", "%0D"), "\n", "%0A");
  return fmt::format("::add-mask::{}\n", escaped);
}

void print_variables(const Environment& variables, const postgres::Endpoint& endpoint,
                     VariableFormat format) {
  std::string text = format_variables(variables, format);
  if (format == VariableFormat::sh) text.insert(0, unset_displaced(variables));
  if (format == VariableFormat::github && inherited_variable("GITHUB_ACTIONS")) {
    mask_secrets(variables, endpoint.password);
  }
  for (const auto& [name, value] : variables) {
    if (format != VariableFormat::dotenv || dotenv_readers_agree(value)) continue;
    print_message(name + " is quoted for Docker Compose; other readers of .env files differ on it");
  }
  print_result(text);
}

void print_variable_changes(const Environment& variables) {
  formats::Json::Object members = json_members(variables);
  for (const auto& name : postgres::displaced_variables(variables))
    members.emplace_back(name, formats::Json());
  print_result(formats::Json(members).line());
}

}  // namespace mayfly::cli
