#include "results/findings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/strings.hpp"
#include "results/figures.hpp"

namespace mayfly::results {
namespace {

double saved_share(double speedup) {
  return 1 - 1 / speedup;
}

double saved_seconds(const Analysis& analysis, const Comparison& comparison) {
  return mean(analysis.times(*comparison.baseline)) - mean(analysis.times(*comparison.variant));
}

bool is_repeat(const Comparison& comparison) {
  return comparison.variant->name.starts_with(comparison.baseline->name + " (");
}

/// "saves 35% (28% to 41%)".
std::string effect(const Speedup& speedup) {
  const double share = saved_share(speedup.estimate());
  const auto interval = speedup.interval();
  // The ends of so wide an interval would only puzzle.
  const bool is_vague = !interval || interval->high > 4 * interval->low;
  if (is_vague && speedup.verdict() == Verdict::inconclusive) {
    return fmt::format("took {} {} time, but that could well be noise", format_share(share),
                       share > 0 ? "less" : "more");
  }
  const std::string least = format_share(saved_share(interval->low));
  const std::string most = format_share(saved_share(interval->high));
  switch (speedup.verdict()) {
    case Verdict::faster:
      return fmt::format("saves {} of the time ({} to {})", format_share(share), least, most);
    case Verdict::slower:
      return fmt::format("adds {} to the time ({} to {})", format_share(share), most, least);
    case Verdict::same:
      return "changes the time by less than 5%";
    default:
      return fmt::format("is within the noise: from {} less time to {} more", most, least);
  }
}

std::string how_to_settle(const Speedup& speedup) {
  if (!speedup.interval()) return "One round cannot measure the noise: use --rounds 5 or more.";
  if (const auto rounds = speedup.rounds_to_settle()) {
    return fmt::format("About {0} rounds would settle it (--rounds {0}).", *rounds);
  }
  return "At this noise even 1,000 rounds would not settle it: try a quieter machine.";
}

std::string sentence(const Comparison& comparison) {
  const std::string topic = topic_of(comparison);
  const std::string subject =
      topic.empty()
          ? fmt::format("{}, against {},", comparison.variant->name, comparison.baseline->name)
          : topic + (contains(topic, ",") ? "," : "");
  return fmt::format("{} {}.", subject, effect(comparison.speedup));
}

/// Splits the gain of tmpfs over a stock cluster, where there is one.
std::optional<std::string> attribution(const Analysis& analysis) {
  const auto both = analysis.answer(both_question);
  const auto ram = analysis.answer(ram_question);
  if (!both || !ram || both->speedup.verdict() != Verdict::faster) return std::nullopt;
  const double whole = saved_seconds(analysis, *both);
  const double from_ram = std::clamp(saved_seconds(analysis, *ram), 0.0, whole);
  const std::string start =
      fmt::format("Of the {} that tmpfs saves over disk-durable", format_seconds(whole));
  if (from_ram == 0) return start + ", turning durability off accounts for all.";
  const auto doubt = [&](const Question& question) {
    const bool unsure = analysis.answer(question)->speedup.verdict() == Verdict::inconclusive;
    return unsure ? " (within the noise)" : "";
  };
  return fmt::format("{}, {} comes from turning durability off{} and {} from RAM{}.", start,
                     format_share(1 - from_ram / whole), doubt(durability_question),
                     format_share(from_ram / whole), doubt(ram_question));
}

void advise(Section& section, const std::string& advice, const Variant& variant) {
  if (variant.use.empty()) return;
  section.blocks.emplace_back(Paragraph{advice});
  section.blocks.emplace_back(Code{variant.use});
}

std::string ram_headline(const Analysis& analysis, const Speedup& ram) {
  const auto durability = analysis.answer(durability_question);
  const char* subject = analysis.result().workload.name == "command" ? "suite" : "workload";
  const std::string share = format_share(saved_share(ram.estimate()));
  const bool follows = durability && durability->speedup.verdict() == Verdict::faster &&
                       analysis.answer(ram_question);
  const std::string start =
      follows ? fmt::format("Turning durability off shortens this {} by {}. ", subject,
                            format_share(saved_share(durability->speedup.estimate())))
              : "";
  const std::string object = follows ? "it" : fmt::format("this {}", subject);
  switch (ram.verdict()) {
    case Verdict::faster:
      return fmt::format("{}RAM shortens {} by {}{}.", start, object, follows ? "another " : "",
                         share);
    case Verdict::slower:
      return fmt::format("{}RAM lengthens {} by {}.", start, object, share);
    case Verdict::same:
      return fmt::format("{}RAM makes no real difference to {}.", start, object);
    default:
      return fmt::format("{}Whether RAM shortens {} is not settled.", start,
                         follows ? "it further" : object);
  }
}

void judge_ram(Section& section, const Analysis& analysis, const Comparison& ram) {
  section.title = ram_headline(analysis, ram.speedup);
  const std::string room = format_bytes(ram.variant->peak_bytes);
  const Verdict verdict = ram.speedup.verdict();
  if (verdict == Verdict::faster) {
    advise(section, fmt::format("Use tmpfs, which needs {} of memory:", room), *ram.variant);
  } else if (verdict == Verdict::inconclusive) {
    const Variant& ahead = ram.speedup.estimate() >= 1 ? *ram.variant : *ram.baseline;
    advise(section,
           fmt::format("{} Until then use {}, which was ahead:", how_to_settle(ram.speedup),
                       ahead.name),
           ahead);
  } else {
    advise(section, fmt::format("Use disk, which spares {} of memory:", room), *ram.baseline);
  }
}

/// Goes by the comparisons with the first variant.
void judge_variants(Section& section, const Analysis& analysis) {
  const Variant& baseline = analysis.result().variants.front();
  const auto rank = [&](const Comparison& comparison) {
    const Verdict verdict = comparison.speedup.verdict();
    return std::tuple(comparison.baseline == &baseline && !is_repeat(comparison),
                      verdict == Verdict::faster, verdict == Verdict::inconclusive,
                      comparison.speedup.estimate());
  };
  const Comparison& best = std::ranges::max(analysis.comparisons(), {}, rank);
  const std::string& name = best.variant->name;
  const Verdict verdict = best.speedup.verdict();
  if (is_repeat(best)) {
    section.title =
        fmt::format("{} ran against itself, so any difference is noise.", baseline.name);
    if (verdict == Verdict::inconclusive) {
      section.blocks.emplace_back(Paragraph{how_to_settle(best.speedup)});
    }
  } else if (verdict == Verdict::faster) {
    section.title = fmt::format("{} is {} as fast as {}.", name,
                                format_factor(best.speedup.estimate()), baseline.name);
    advise(section, fmt::format("To use {}:", name), *best.variant);
  } else if (verdict == Verdict::inconclusive) {
    section.title = fmt::format("Whether {} beats {} is not settled.", name, baseline.name);
    advise(section,
           fmt::format("{} Until then, keep {}:", how_to_settle(best.speedup), baseline.name),
           baseline);
  } else {
    section.title = fmt::format("Nothing here is really faster than {}.", baseline.name);
    advise(section, fmt::format("Keep {}:", baseline.name), baseline);
  }
}

}  // namespace

Section findings(const Analysis& analysis) {
  const Result& result = analysis.result();
  Section section;
  if (!result.failure.empty()) {
    section.blocks.emplace_back(Paragraph{
        fmt::format("The experiment ended early, after {}: {}.",
                    count_of(static_cast<double>(result.rounds()), "full round"), result.failure)});
  }
  if (result.rounds() == 0) {
    section.title = "No round was finished, so there is no verdict.";
    return section;
  }
  if (analysis.comparisons().empty()) {
    const Variant& only = result.variants.front();
    section.title = fmt::format("It takes {} on {}.", format_seconds(mean(analysis.times(only))),
                                result.server.empty() ? only.name : "this server");
    return section;
  }

  List effects;
  for (const auto& question : {durability_question, ram_question, durable_ram_question}) {
    if (const auto answer = analysis.answer(question)) effects.items.push_back(sentence(*answer));
  }
  if (const auto split = attribution(analysis)) effects.items.push_back(*split);
  if (effects.items.empty()) {
    for (const auto& comparison : analysis.comparisons()) {
      effects.items.push_back(sentence(comparison));
    }
  }
  section.blocks.emplace_back(effects);

  const bool all_durable = std::ranges::all_of(result.variants, &Variant::durable);
  if (const auto ram = analysis.answer(all_durable ? durable_ram_question : ram_question)) {
    judge_ram(section, analysis, *ram);
  } else {
    judge_variants(section, analysis);
  }
  return section;
}

std::string topic_of(const Comparison& comparison) {
  for (const auto& question :
       {durability_question, ram_question, durable_ram_question, both_question}) {
    if (comparison.variant->name == question.variant &&
        comparison.baseline->name == question.baseline) {
      return std::string(question.topic);
    }
  }
  return "";
}

std::string pairing(const Comparison& comparison) {
  return fmt::format("{} against {}", comparison.variant->name, comparison.baseline->name);
}

}  // namespace mayfly::results
