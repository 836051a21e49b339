#include "base/layout.hpp"
#include "base/strings.hpp"
#include "cli/commands/all.hpp"
#include "cli/config/config.hpp"
#include "cli/output/console.hpp"
#include "fixture/migrations/runner.hpp"
#include "fixture/plan.hpp"
#include "fixture/sql/facts.hpp"
#include "snapshot/cache.hpp"

namespace mayfly::cli {
namespace {

/// What a reader of the list would not guess from the step's name.
std::string remarks(const fixture::Step& step) {
  const fixture::StepFacts facts =
      fixture::is_migration(step) ? fixture::StepFacts() : fixture::facts_of(step);
  std::vector<std::string> lines;
  if (step.kind == fixture::Step::Kind::rows && step.files.front().path != step.label) {
    lines.emplace_back("rows, in foreign-key order, from:");
    for (const auto& file : step.files) lines.push_back(file.path);
  }
  if (!step.spec->database.empty()) lines.push_back("into " + step.spec->database);
  for (const auto& read : facts.reads) lines.push_back("reads " + read.path);
  if (!step.declared.empty())
    lines.push_back(fmt::format("inputs: {} file{}", step.declared.size(),
                                step.declared.size() == 1 ? "" : "s"));
  if (!facts.unknowable.empty()) lines.push_back("not cached: " + facts.unknowable);
  std::string text;
  for (const auto& line : lines) text += fmt::format("{:8}{}\n", "", line);
  return text;
}

int list_fixtures(const std::vector<fixture::FixtureSpec>& specs) {
  const fixture::Plan plan = fixture::plan_fixtures(specs);
  if (plan.steps.empty())
    print_message("there are no fixtures; pass --fixture, or list them in mayfly.yaml");
  std::string text;
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    text += fmt::format("{:4}  {}\n{}", i + 1, plan.steps[i].label, remarks(plan.steps[i]));
  }
  for (const auto& skipped : plan.skipped)
    text += fmt::format("skipped {}: {}\n", skipped.path, skipped.reason);
  print_result(text);
  return 0;
}

}  // namespace

Command fixtures_subcommand() {
  const ConfigFlags flags;
  return {
      .name = "fixtures",
      .summary = "List the fixtures' steps in order, and what is skipped, without running them",
      .options = flags.options({"fixture"}),
      .run = [flags](const auto&) { return list_fixtures(flags.resolve().sandbox.spec.fixtures); }};
}

}  // namespace mayfly::cli

namespace mayfly::cli {
namespace {

std::string format_age(std::chrono::system_clock::time_point then) {
  const auto seconds = static_cast<long>(Seconds(std::chrono::system_clock::now() - then).count());
  if (seconds < 120) return fmt::format("{} s", std::max(0L, seconds));
  if (seconds < 7200) return fmt::format("{} min", seconds / 60);
  if (seconds < 172800) return fmt::format("{} h", seconds / 3600);
  return fmt::format("{} days", seconds / 86400);
}

std::string total_of(const std::vector<snapshot::Cache::Entry>& entries) {
  std::uint64_t bytes = 0;
  for (const auto& entry : entries) bytes += entry.bytes;
  return fmt::format("{} snapshot{}, {}", entries.size(), entries.size() == 1 ? "" : "s",
                     format_bytes(bytes));
}

void list_snapshots(const snapshot::CacheOptions& options) {
  const auto entries = snapshot::Cache(options).entries();
  TextRows rows{{"KEY", "SIZE", "AGE", "LAST USED", "MADE FROM"}};
  for (const auto& entry : entries) {
    const auto manifest = snapshot::Cache::manifest_of(entry);
    const snapshot::Provenance* origin = manifest ? &manifest->provenance : nullptr;
    rows.push_back({entry.key.substr(0, 12), format_bytes(entry.bytes),
                    origin != nullptr ? format_age(origin->made_at) : "-", format_age(entry.used),
                    origin != nullptr
                        ? origin->summary + (origin->clock ? " [may hold the time]" : "")
                        : "damaged, or of another version"});
  }
  const std::string text = entries.empty() ? "" : align_columns(rows);
  print_result(text + fmt::format("{} of at most {}, in {}\n", total_of(entries),
                                  format_bytes(options.limit), options.folder.string()));
}

int manage_cache(const snapshot::CacheOptions& options, const std::vector<std::string>& words) {
  if (options.folder.empty()) throw Error("there is no cache folder; name one with --cache-dir");
  const std::string action = words.empty() ? "list" : join(words, " ");
  if (action == "list") {
    list_snapshots(options);
  } else if (action == "prune" || action == "clear") {
    const snapshot::Cache cache(options);
    print_result(
        fmt::format("removed {}\n", total_of(action == "prune" ? cache.prune() : cache.clear())));
  } else {
    throw Error("unknown action {}; use list, prune or clear", shell_quote(action));
  }
  return 0;
}

}  // namespace

Command cache_subcommand() {
  const ConfigFlags flags;
  return {.name = "cache",
          .operands = "[list|prune|clear]",
          .summary = "List the snapshots, prune them to the limit, or delete them all",
          .options = flags.options({"cache-dir", "cache-limit"}),
          .run = [flags](const auto& words) {
            return manage_cache(flags.resolve().sandbox.run.cache, words);
          }};
}

std::vector<Command> snapshot_subcommands() {
  return {fixtures_subcommand(), cache_subcommand()};
}

}  // namespace mayfly::cli
