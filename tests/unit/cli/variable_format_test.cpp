#include "cli/output/variable_format.hpp"

#include <nlohmann/json.hpp>
#include <random>

#include "formats/pairs.hpp"
#include "support/project.hpp"

namespace mayfly::testing {
namespace {

/// Values made of what some reader takes for syntax, and of `more`.
Environment awkward_variables(const std::vector<std::string>& more) {
  std::vector<std::string> pieces{"'",    "\"", "\\",  "$", "${HOME}", "$(echo ran)", " ",
                                  "\t",   "\n", "#",   "=", "<<",      "EOF",         "\nEOF\n",
                                  "EOF_", "%",  "%41", "&", "~",       ":~",          "*",
                                  ";",    "!",  "n",   "é", "\x01"};
  pieces.insert(pieces.end(), more.begin(), more.end());
  std::mt19937 random(6);
  Environment variables;
  for (int index = 0; index < 1000; ++index) {
    std::string& value = variables[fmt::format("V{}", index)];
    for (auto count = random() % 7; count > 0; --count) value += pieces[random() % pieces.size()];
  }
  return variables;
}

void check_sourced(const Environment& variables, cli::VariableFormat format) {
  const Project project;
  project.write("file", cli::format_variables(variables, format));
  for (const char* shell : {"sh", "bash"}) {
    Environment found;
    const Outcome outcome = project.run({shell, "-c", "set -a; . ./file; env -0"});
    for (const auto& entry : split(outcome.output, '\0')) {
      found[entry.substr(0, entry.find('='))] = entry.substr(entry.find('=') + 1);
    }
    CHECK(outcome.errors == "");
    for (const auto& [name, value] : variables) REQUIRE(found.at(name) == value);
  }
}

/// As the runner reads GITHUB_ENV: whichever of = and << comes first in a line decides its form.
Environment read_as_github(const std::string& text) {
  Environment variables;
  const auto lines = split(text, '\n');
  for (size_t at = 0; at + 1 < lines.size(); ++at) {
    const std::string& line = lines[at];
    const size_t mark = std::min(line.find('='), line.find("<<"));
    if (line.at(mark) == '=') {
      variables[line.substr(0, mark)] = line.substr(mark + 1);
      continue;
    }
    std::vector<std::string> body;
    while (lines.at(++at) != line.substr(mark + 2)) body.push_back(lines[at]);
    variables[line.substr(0, mark)] = join(body, "\n");
  }
  return variables;
}

TEST_CASE("a shell reads back any bytes from the sh format") {
  check_sourced(awkward_variables({"`echo ran`", "\r", "\xff"}), cli::VariableFormat::sh);
}

TEST_CASE("a shell reads the dotenv format too, and never runs part of it") {
  check_sourced(awkward_variables({}), cli::VariableFormat::dotenv);
  check_sourced({{"A", "`echo ran`"}}, cli::VariableFormat::dotenv);
  CHECK_THROWS_AS(cli::format_variables({{"A", "'`echo ran`"}}, cli::VariableFormat::dotenv),
                  Error);
  // Readers such as `docker run --env-file` know no quotes, so the usual values have none.
  CHECK(cli::format_variables({{"A", "postgresql://u:p%40@h:1/d"}}, cli::VariableFormat::dotenv) ==
        "A=postgresql://u:p%40@h:1/d\n");
}

TEST_CASE("the json and github formats and packed pairs read back") {
  const Environment variables = awkward_variables({"`", "\r"});
  CHECK(nlohmann::json::parse(cli::format_variables(variables, cli::VariableFormat::json)) ==
        nlohmann::json(variables));
  CHECK(read_as_github(cli::format_variables(variables, cli::VariableFormat::github)) == variables);
  CHECK(formats::unpack_pairs(formats::pack_pairs(variables)) == variables);
  CHECK(cli::github_mask("a%0A\nb") == "::add-mask::a%250A%0Ab\n");
}

TEST_CASE("a variable that a format cannot carry is refused") {
  for (const auto format :
       {cli::VariableFormat::sh, cli::VariableFormat::dotenv, cli::VariableFormat::github}) {
    for (const char* name : {"a b", "a;b", "a\nb", "a<<b", "1a", "$(a)"}) {
      CHECK_THROWS_AS(cli::format_variables({{name, "1"}}, format), Error);
    }
  }
  CHECK_THROWS_AS(cli::format_variables({{"A", "\xff"}}, cli::VariableFormat::json), Error);
}

}  // namespace
}  // namespace mayfly::testing
