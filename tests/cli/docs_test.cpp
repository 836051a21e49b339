#include <regex>

#include "cli/commands/all.hpp"
#include "support/project.hpp"

namespace mayfly::testing {
namespace {

std::vector<fs::path> pages() {
  std::vector<fs::path> found{source_folder() / "README.md"};
  for (const auto& name : list_names(source_folder() / "docs")) {
    if (name.ends_with(".md")) found.push_back(source_folder() / "docs" / name);
  }
  return found;
}

/// As GitHub makes them from headings.
bool has_anchor(const std::string& page, const std::string& anchor) {
  const auto lines = split(page, '\n');
  return std::any_of(lines.begin(), lines.end(), [&](const std::string& line) {
    if (!line.starts_with('#')) return false;
    const std::string words = std::regex_replace(to_lower(line), std::regex("^#+ |[^-\\w ]"), "");
    return replace_all(words, " ", "-") == anchor;
  });
}

TEST_CASE_FIXTURE(Project, "the README's examples print what it shows") {
  std::string script = "set -e; trap 'mayfly stop' EXIT\n";
  std::string expected;
  bool in_example = false;
  for (const auto& line : split(read_file(source_folder() / "README.md"), '\n')) {
    if (line.starts_with("```")) {
      in_example = line == "```console";
    } else if (in_example && line.starts_with("$ ")) {
      script += line.substr(2) + "\n";
    } else if (in_example && line == "...") {
      script.insert(script.size() - 1, " >/dev/null");
    } else if (in_example) {
      expected += line + "\n";
    }
  }
  fs::copy(source_folder() / "fixtures", path() / "fixtures", fs::copy_options::recursive);
  environment["MAYFLY_STATE_DIR"] = path() / "state";
  const Outcome outcome = shell(script);
  REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);
  CHECK_FALSE(expected.empty());
  CHECK(outcome.output == expected);
}

TEST_CASE("every link in the docs leads somewhere") {
  const std::regex link(R"(\]\(([^):#]*)#?([^):]*)\))");
  for (const auto& page : pages()) {
    const std::string text = read_file(page);
    for (std::sregex_iterator at(text.begin(), text.end(), link), end; at != end; ++at) {
      INFO(page.string(), ": ", at->str());
      const fs::path target = at->length(1) == 0 ? page : page.parent_path() / at->str(1);
      REQUIRE(fs::exists(target));
      if (at->length(2) != 0) CHECK(has_anchor(read_file(target), at->str(2)));
    }
  }
}

TEST_CASE("every command and option of --help is in the docs") {
  std::string manual;
  for (const auto& page : pages()) manual += read_file(page);
  for (const auto& command : cli::all_commands()) {
    CHECK_MESSAGE(
        (manual.contains("mayfly " + command.name) || manual.contains("`" + command.name)),
        command.name);
    for (const auto& option : command.options) {
      CHECK_MESSAGE(manual.contains("--" + option.name), option.name);
    }
  }
}

}  // namespace
}  // namespace mayfly::testing
