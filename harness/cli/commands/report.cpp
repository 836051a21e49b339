#include "cli/commands/report.hpp"

#include <algorithm>
#include <memory>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "cli/commands/report_files.hpp"
#include "results/json.hpp"
#include "results/report.hpp"

namespace mayfly::cli {
namespace {

/// Twice what the most variants and rounds make.
constexpr std::uint64_t largest_result = 40 << 20;

results::Result load(const fs::path& path) {
  if (fs::is_regular_file(path) && fs::file_size(path) > largest_result) {
    throw Error("{} is over {}, so it is no result of mayfly's", path.string(),
                format_bytes(largest_result));
  }
  const std::string json = read_file(path);
  try {
    return results::parse_result(json);
  } catch (const Error& error) {
    throw Error("{}: {}", path.string(), error.what());
  }
}

int render(const ReportFiles& reports, const std::vector<fs::path>& paths) {
  if (paths.empty()) throw Error("name a file that `bench` or `compare` wrote with --json");
  reports.check(paths);
  std::vector<results::NamedResult> results;
  for (const auto& path : paths) {
    const auto alike = [&](const fs::path& other) { return other.stem() == path.stem(); };
    results.push_back({std::ranges::count_if(paths, alike) == 1 ? path.stem() : path, load(path)});
  }
  const results::Document document =
      results.size() == 1 ? results::report(results[0].result) : results::side_by_side(results);
  reports.write(document);
  reports.print(document);
  return 0;
}

}  // namespace

Command report_subcommand() {
  const auto reports = std::make_shared<ReportFiles>();
  return {.name = "report",
          .operands = "RESULT.json...",
          .summary = "Render saved results again; several stand side by side",
          .options = reports->options(),
          .run = [reports](const auto& words) {
            return render(*reports, {words.begin(), words.end()});
          }};
}

}  // namespace mayfly::cli
