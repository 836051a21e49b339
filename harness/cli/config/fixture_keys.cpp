#include "cli/config/fixture_keys.hpp"

#include <array>

#include "base/characters.hpp"
#include "base/strings.hpp"
#include "cli/config/config_keys.hpp"

namespace mayfly::cli {
namespace {

using StepKind = fixture::FixtureSpec::Kind;
using Spec = fixture::FixtureSpec&;
using Node = const formats::YamlNode&;

std::string to_text(Node node) {
  if (node.kind > formats::YamlNode::Kind::scalar)
    throw Error("expected one value; put it in quotes");
  if (node.text().contains({"\0", 1})) throw Error("the value holds a NUL character");
  return std::string(node.text());
}

std::string to_filled(Node node) {
  if (to_text(node).empty()) throw Error("the value is empty; give one, or leave the key out");
  return to_text(node);
}

std::vector<std::string> to_list(Node node) {
  if (node.kind != formats::YamlNode::Kind::list) return {to_filled(node)};
  std::vector<std::string> items;
  for (const auto& item : node.items()) items.push_back(to_text(item));
  if (items.empty()) throw Error("the list is empty; fill it, or leave the key out");
  return items;
}

bool to_flag(Node node) {
  return to_switch({.text = to_text(node)});
}

void set_path(Spec spec, Node node) {
  spec.path = ConfigValue{to_text(node), spec.folder}.path();
}

void set_sql(Spec spec, Node node) {
  spec.kind = StepKind::sql;
  spec.sql = to_filled(node);
  // No statement is a lone file name.
  if (spec.sql.find_first_of(" \t\n") == std::string::npos && to_lower(spec.sql).contains(".sql")) {
    spec.kind = StepKind::path;
    spec.sql.clear();
    set_path(spec, node);
  }
}

void set_command(Spec spec, Node node) {
  spec.kind = StepKind::command;
  spec.command = to_list(node);
  if (node.kind != formats::YamlNode::Kind::list)
    spec.command.insert(spec.command.begin(), {"sh", "-c"});
}

void set_inputs(Spec spec, Node node) {
  for (const auto& input : to_list(node)) spec.inputs.push_back(ConfigValue{.text = input}.path());
}

void set_environment(Spec spec, Node node) {
  const bool is_empty = node.kind == formats::YamlNode::Kind::list && node.items().empty();
  spec.environment = is_empty ? std::vector<std::string>() : to_list(node);
}

void set_columns(Spec spec, Node node) {
  const bool is_list = node.kind == formats::YamlNode::Kind::list;
  for (const auto& name : is_list ? to_list(node) : split(to_filled(node), ',')) {
    spec.rows.columns.emplace_back(is_one_of(trim(name), {"~", "null"}) ? "" : trim(name));
  }
}

void set_header(Spec spec, Node node) {
  spec.rows.header_line =
      std::max<std::int64_t>(0, parse_number<std::int64_t>(to_text(node)).value_or(0));
  spec.rows.header = spec.rows.header_line > 0 || to_flag(node);
}

void set_delimiter(Spec spec, Node node) {
  const std::string text =
      is_one_of(to_lower(to_text(node)), {"tab", "\\t"}) ? "\t" : to_text(node);
  if (text.size() != 1 || std::string_view("\"\r\n").contains(text))
    throw Error("give one character in quotes, such as '|', or tab");
  spec.rows.delimiter = text[0];
}

void set_decimal(Spec spec, Node node) {
  const std::string text = to_lower(to_text(node));
  if (!is_one_of(text, {"point", ".", "comma", ","}))
    throw Error("'{}' is not point or comma", text);
  spec.rows.decimal = is_one_of(text, {"point", "."}) ? '.' : ',';
}

void set_date_order(Spec spec, Node node) {
  const std::string text = to_lower(to_text(node));
  if (!is_one_of(text, {"dmy", "mdy", "ymd"})) throw Error("'{}' is not dmy, mdy or ymd", text);
  spec.rows.date_order = text == "dmy"   ? fixture::DateOrder::dmy
                         : text == "mdy" ? fixture::DateOrder::mdy
                                         : fixture::DateOrder::ymd;
}

void set_tool(Spec spec, Node node) {
  const std::string name = replace_all(to_lower(to_filled(node)), "_", "-");
  std::vector<std::string> known;
  for (const auto& [tool, spelling] : fixture::migration_tools) {
    if (known.emplace_back(to_lower(spelling)) == name) spec.tool = tool;
  }
  if (spec.tool == fixture::MigrationTool::unknown) {
    throw Error("'{}' is not one of {}; run any other tool with a `command:` step", name,
                join(known, ", "));
  }
}

struct StepKey {
  enum class Use { subject, any_step, files };
  const char* name;
  Use use;
  void (*set)(Spec, Node);
};

using enum StepKey::Use;

constexpr auto step_keys = std::to_array<StepKey>({
    {"path", subject, set_path},
    {"csv", subject,
     [](Spec s, Node n) {
       s.kind = StepKind::csv;
       set_path(s, n);
     }},
    {"sql", subject, set_sql},
    {"command", subject, set_command},
    {"inputs", any_step, set_inputs},
    {"environment", any_step, set_environment},
    {"exclude", files, [](Spec s, Node n) { s.exclude = to_list(n); }},
    {"encoding", files, [](Spec s, Node n) { formats::check_encoding(s.encoding = to_filled(n)); }},
    {"literal", files, [](Spec s, Node n) { s.literal = to_flag(n); }},
    {"tool", files, set_tool},
    {"table", files, [](Spec s, Node n) { s.rows.table = to_filled(n); }},
    {"columns", files, set_columns},
    {"header", files, set_header},
    {"empty_rows", files, [](Spec s, Node n) { s.rows.empty_rows = to_flag(n); }},
    {"delimiter", files, set_delimiter},
    {"null", files, [](Spec s, Node n) { s.rows.null = to_text(n); }},
    {"escapes", files, [](Spec s, Node n) { s.rows.escapes = to_flag(n); }},
    {"decimal", files, set_decimal},
    {"date_order", files, set_date_order},
});

const StepKey& step_key(const formats::YamlFile& file, Node key) {
  std::vector<std::string> known;
  for (const auto& candidate : step_keys) {
    if (plain_key(key) == known.emplace_back(candidate.name)) return candidate;
  }
  refuse_key(file, key, known);
}

}  // namespace

std::string plain_key(const formats::YamlNode& key) {
  return replace_all(to_lower(key.text()), "-", "_");
}

void refuse_key(const formats::YamlFile& file, const formats::YamlNode& key,
                const std::vector<std::string>& known) {
  const std::string_view name = key.text().substr(0, 100);
  if (name.contains("\u00A0"))
    throw Error("{}: replace the no-break space (U+00A0) with a plain one", file.where(key));
  throw Error("{}: unknown key '{}'; did you mean '{}'?", file.where(key), name,
              nearest_word(to_lower(name), known));
}

fixture::FixtureSpec read_fixture(const formats::YamlFile& file, const formats::YamlNode& entry) {
  fixture::FixtureSpec spec{.origin = file.where(entry),
                            .folder = fs::path(file.name()).parent_path()};
  int subjects = 0;
  const formats::YamlNode* for_files = nullptr;
  for (const auto& [name, value] : entry.entries()) {
    const StepKey& key = step_key(file, name);
    if (key.use == subject) ++subjects;
    if (key.use == files) for_files = &name;
    try {
      key.set(spec, value);
    } catch (const Error& error) {
      throw Error("{}: {}: {}", file.where(name), key.name, error.what());
    }
  }
  if (subjects != 1) {
    throw Error(
        "{}: a step has one of path, csv, sql and command; start each step with a dash, and indent "
        "its other keys",
        spec.origin);
  }
  if (for_files != nullptr && spec.path.empty()) {
    throw Error("{}: '{}' is for a step that loads files; remove it", file.where(*for_files),
                for_files->text());
  }
  if (spec.environment && spec.kind != StepKind::command)
    throw Error("{}: 'environment' is for a `command:` step; remove it", spec.origin);
  return spec;
}

}  // namespace mayfly::cli
