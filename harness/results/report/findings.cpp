#include "results/report/findings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/strings.hpp"
#include "results/render/figures.hpp"
#include "results/report/effects.hpp"
#include "results/report/profile_sections.hpp"

namespace mayfly::results {
namespace {

double saved_seconds(const Comparison& comparison) {
  return saved_share(comparison.factor()) * comparison.baseline_seconds;
}

bool is_repeat(const Comparison& comparison) {
  return comparison.variant->repeats == comparison.baseline->name;
}

/// Splits the gain of tmpfs over a stock cluster, where the stopwatch has measured one.
std::optional<std::string> attribution(const Analysis& analysis) {
  const auto both = analysis.answer(both_question);
  const auto ram = analysis.answer(ram_question);
  if (!both || !ram || both->verdict != Verdict::faster || both->is_by_storage) return std::nullopt;
  const double whole = saved_seconds(*both);
  const double from_ram = std::clamp(saved_seconds(*ram), 0.0, whole);
  const std::string start =
      fmt::format("Of the {} that tmpfs saves over disk-durable", format_seconds(whole));
  if (from_ram == 0) return start + ", turning durability off accounts for all.";
  const auto doubt = [&](const Question& question) {
    const Comparison answer = *analysis.answer(question);
    if (answer.is_by_storage) return " (at most)";
    return answer.verdict == Verdict::faster ? "" : " (within the noise)";
  };
  return fmt::format("{}, {} comes from turning durability off{} and {} from RAM{}.", start,
                     format_share(1 - from_ram / whole), doubt(durability_question),
                     format_share(from_ram / whole), doubt(ram_question));
}

List effects(const Analysis& analysis) {
  List list;
  for (const auto& question : {durability_question, ram_question, durable_ram_question}) {
    if (const auto answer = analysis.answer(question)) {
      list.items.push_back(effect_sentence(*answer, "run"));
    }
  }
  if (const auto split = attribution(analysis)) list.items.push_back(*split);
  if (list.items.empty()) {
    const bool is_run = analysis.result().workload.run_time_alone;
    for (const auto& comparison : analysis.comparisons()) {
      list.items.push_back(effect_sentence(comparison, is_run ? "run" : "total"));
    }
  }
  const auto ram = analysis.ram_answer();
  if (const auto own = ram ? analysis.overhead(*ram) : std::nullopt) {
    list.items.push_back(fmt::format(
        "Apart from the run, mayfly's own start and teardown take {} on {} and {} on {}{}.",
        format_seconds(own->baseline_seconds), own->baseline->name,
        format_seconds(mean(samples(*own->variant, &Trial::overhead))), own->variant->name,
        own->verdict == Verdict::inconclusive ? ", which is within the noise" : ""));
  }
  return list;
}

void recommend(Section& section, const std::string& advice, const Variant& variant) {
  if (variant.use.empty()) return;
  section.blocks.emplace_back(Paragraph{advice});
  section.blocks.emplace_back(Code{variant.use});
}

/// "by up to another 17% (1.00 s)".
std::string by_how_much(const Comparison& comparison, bool is_further = false) {
  return fmt::format("by {}{}{}", comparison.is_by_storage ? "up to " : "",
                     is_further ? "another " : "", change_text(comparison));
}

std::string ram_headline(const Analysis& analysis, const Comparison& ram) {
  const auto durability = analysis.answer(durability_question);
  const char* subject = analysis.result().workload.is_suite() ? "suite" : "workload";
  const bool follows = durability && durability->verdict == Verdict::faster;
  const std::string start = follows ? fmt::format("Turning durability off shortens this {} {}. ",
                                                  subject, by_how_much(*durability))
                                    : "";
  const std::string object = follows ? "it" : fmt::format("this {}", subject);
  switch (ram.verdict) {
    case Verdict::faster:
      return fmt::format("{}RAM shortens {} {}.", start, object, by_how_much(ram, follows));
    case Verdict::slower:
      return fmt::format("{}RAM lengthens {} {}.", start, object, by_how_much(ram));
    case Verdict::same:
      return fmt::format("{}RAM makes no real difference to {}.", start, object);
    default:
      return fmt::format("{}Whether RAM shortens {} is not settled.", start,
                         follows ? "it further" : object);
  }
}

void judge_ram(Section& section, const Analysis& analysis, const Comparison& ram) {
  section.title = ram_headline(analysis, ram);
  const auto own = analysis.overhead(ram);
  const double own_gain = own ? saved_seconds(*own) : 0;
  const bool own_gain_is_proven = own && own->verdict == Verdict::faster;
  if (own_gain_is_proven) {
    section.title +=
        fmt::format(" It {}takes {} off mayfly's own start and teardown.",
                    ram.verdict == Verdict::faster ? "also " : "", format_seconds(own_gain));
  }
  const bool own_gain_decides =
      ram.verdict == Verdict::same &&
      own_gain > saved_share(negligible_factor) * mean(samples(*ram.baseline, &Trial::total));
  const std::string room = format_bytes(ram.variant->peak_bytes);
  if (ram.verdict == Verdict::faster || (own_gain_decides && own_gain_is_proven)) {
    recommend(section, fmt::format("Use tmpfs, which needs {} of memory:", room), *ram.variant);
  } else if (ram.verdict == Verdict::inconclusive) {
    section.blocks.emplace_back(Paragraph{how_to_settle(ram)});
  } else if (own_gain_decides) {
    section.blocks.emplace_back(Paragraph{fmt::format(
        "Either storage will do for the run. tmpfs needs {} of memory, and may start and stop "
        "sooner.",
        room)});
  } else {
    recommend(section, fmt::format("Use disk, which spares {} of memory:", room), *ram.baseline);
  }
}

/// Goes by the comparisons with the first variant.
void judge_variants(Section& section, const Analysis& analysis) {
  const Variant& baseline = analysis.result().variants.front();
  const auto rank = [&](const Comparison& comparison) {
    return std::tuple(comparison.baseline == &baseline && !is_repeat(comparison),
                      comparison.verdict == Verdict::faster,
                      comparison.verdict == Verdict::inconclusive, comparison.factor());
  };
  const Comparison& best = std::ranges::max(analysis.comparisons(), {}, rank);
  const std::string& name = best.variant->name;
  if (is_repeat(best)) {
    section.title =
        fmt::format("{} ran against itself, so any difference is noise.", baseline.name);
  } else if (best.verdict == Verdict::faster) {
    const std::string up_to = best.is_by_storage ? "up to " : "";
    section.title = fmt::format("{} is {}{} as fast as {}. It saves {}{}.", name, up_to,
                                format_factor(best.factor()), baseline.name, up_to,
                                format_seconds(saved_seconds(best)));
    recommend(section, fmt::format("To use {}:", name), *best.variant);
  } else if (best.verdict == Verdict::inconclusive) {
    section.title = fmt::format("Whether {} beats {} is not settled.", name, baseline.name);
  } else {
    section.title = fmt::format("Nothing here is really faster than {}.", baseline.name);
    recommend(section, fmt::format("Keep {}:", baseline.name), baseline);
  }
  if (best.verdict == Verdict::inconclusive) {
    section.blocks.emplace_back(Paragraph{how_to_settle(best)});
  }
}

/// What would help a suite apart from storage, by the variant that ran it fastest.
void add_other_advice(Section& section, const Result& result) {
  const Variant& fastest = std::ranges::min(result.variants, {}, [](const Variant& variant) {
    return std::pair(!variant.details.database, variant.details.run);
  });
  if (!fastest.details.database) return;
  const Profile profile{.command = result.workload.description,
                        .database_name = "YOUR_DATABASE",
                        .trial = {.run = fastest.details.run},
                        .database = fastest.details.database};
  if (profile.database->connections() == 0) {
    section.blocks.emplace_back(Paragraph{no_connection_text});
  } else if (const auto blocks = advice_blocks(profile); !blocks.empty()) {
    section.blocks.emplace_back(Paragraph{fmt::format(
        "On {} the database still takes {} of the run. What else would help, largest first:",
        fastest.name, seconds_and_share(profile.database->busy_seconds, profile.trial.run))});
    section.blocks.insert(section.blocks.end(), blocks.begin(), blocks.end());
  }
}

}  // namespace

Section findings(const Analysis& analysis) {
  const Result& result = analysis.result();
  const std::string rounds = count_of(static_cast<double>(result.rounds()), "full round");
  Section section;
  if (!result.failure.empty()) {
    section.blocks.emplace_back(Paragraph{
        fmt::format("The experiment ended early, after {}: {}.", rounds, result.failure)});
  } else if (result.out_of_time) {
    section.blocks.emplace_back(Paragraph{fmt::format("--max-time allowed {}.", rounds)});
  }
  if (result.rounds() == 0) {
    section.title = "No round was finished, so there is no verdict.";
    return section;
  }
  if (analysis.comparisons().empty()) {
    const Variant& only = result.variants.front();
    section.title = fmt::format("It takes {} on {}.", format_seconds(mean(analysis.times(only))),
                                result.server.empty() ? only.name : "this server");
  } else {
    section.blocks.emplace_back(effects(analysis));
    if (const auto ram = analysis.ram_answer()) {
      judge_ram(section, analysis, *ram);
    } else {
      judge_variants(section, analysis);
    }
  }
  add_other_advice(section, result);
  return section;
}

}  // namespace mayfly::results
