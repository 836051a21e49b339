#include <algorithm>
#include <memory>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "cli/commands/experiment_commands.hpp"
#include "results/json/json.hpp"
#include "results/report/report.hpp"

namespace mayfly::cli {
namespace {

/// Twice what the most variants and rounds make.
constexpr std::uint64_t largest_result = 40 << 20;

std::variant<results::Result, results::Profile> load_record(const fs::path& path) {
  if (fs::is_regular_file(path) && fs::file_size(path) > largest_result) {
    throw Error("{} is over {}, so it is no result of mayfly's", path.string(),
                format_bytes(largest_result));
  }
  const std::string json = read_file(path);
  try {
    return results::parse_record(json);
  } catch (const Error& error) {
    throw Error("{}: {}", path.string(), error.what());
  }
}

template <typename Record>
results::Document document_of(const std::vector<results::Named<Record>>& records) {
  return records.size() == 1 ? results::report(records[0].record) : results::side_by_side(records);
}

int render(const ReportFiles& reports, const std::vector<fs::path>& paths) {
  if (paths.empty())
    throw Error("name a file that `profile`, `compare` or `bench` wrote with --json");
  reports.check(paths);
  std::vector<results::Named<results::Result>> results;
  std::vector<results::Named<results::Profile>> profiles;
  for (const auto& path : paths) {
    const auto alike = [&](const fs::path& other) { return other.stem() == path.stem(); };
    const std::string name = std::ranges::count_if(paths, alike) == 1 ? path.stem() : path;
    auto record = load_record(path);
    if (auto* result = std::get_if<results::Result>(&record)) {
      results.push_back({name, std::move(*result)});
    } else {
      profiles.push_back({name, std::get<results::Profile>(record)});
    }
  }
  if (!results.empty() && !profiles.empty()) {
    throw Error("{} is a profile and {} is an experiment; report each kind by itself",
                profiles.front().name, results.front().name);
  }
  const results::Document document = results.empty() ? document_of(profiles) : document_of(results);
  reports.write(document);
  reports.print(document);
  return 0;
}

}  // namespace

Command report_subcommand() {
  const auto reports = std::make_shared<ReportFiles>();
  return {.name = "report",
          .operands = "RESULT.json...",
          .summary = "Render saved profiles or results again; several stand side by side",
          .options = reports->options(),
          .run = [reports](const auto& words) {
            return render(*reports, {words.begin(), words.end()});
          }};
}

}  // namespace mayfly::cli
