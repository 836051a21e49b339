#include "cli/commands/report_files.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "cli/config/config_keys.hpp"
#include "cli/output/console.hpp"
#include "cli/output/output_file.hpp"
#include "results/render/render.hpp"

namespace mayfly::cli {
namespace {

fs::path identity(const fs::path& path) {
  if (is_standard_output(path)) return "-";
  std::error_code unresolved;
  const fs::path real = fs::weakly_canonical(fs::absolute(path), unresolved);
  return unresolved ? path : real;
}

}  // namespace

std::vector<Option> ReportFiles::options() {
  const auto into = [](fs::path& path) {
    return [&path](const std::string& text) { path = ConfigValue{.text = text}.path(); };
  };
  return {
      {"html", "FILE", "Write the report as one HTML page with charts", into(html)},
      {"markdown", "FILE", "Write the report as Markdown; - for standard output", into(markdown)}};
}

void ReportFiles::check(const std::vector<fs::path>& inputs) const {
  std::set<fs::path> taken;
  for (const auto& input : inputs) taken.insert(identity(input));
  for (const auto& path : {html, markdown, json}) {
    if (path.empty()) continue;
    check_output_file(path);
    if (!taken.insert(identity(path)).second) {
      throw Error("{} is named twice; give each report a file of its own", path.string());
    }
  }
}

void ReportFiles::write(const results::Document& document) const {
  if (!html.empty()) write_output_file(html, results::render_html(document));
  if (!markdown.empty()) write_output_file(markdown, results::render_markdown(document));
}

void ReportFiles::print(const results::Document& document) const {
  if (std::ranges::any_of(std::vector{html, markdown, json}, is_standard_output)) return;
  print_result(results::render_text(document, wants_colour(STDOUT_FILENO)));
}

}  // namespace mayfly::cli
