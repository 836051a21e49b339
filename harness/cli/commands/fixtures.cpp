#include "base/strings.hpp"
#include "cli/commands/all.hpp"
#include "cli/config/config.hpp"
#include "cli/output/console.hpp"
#include "fixture/migrations/runner.hpp"
#include "fixture/plan.hpp"
#include "fixture/sql/facts.hpp"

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
