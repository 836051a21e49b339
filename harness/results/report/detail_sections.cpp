#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "results/render/figures.hpp"
#include "results/report/sections.hpp"

namespace mayfly::results {
namespace {

using Kind = Table::Kind;

std::string format_milliseconds(double milliseconds) {
  return fmt::format("{:.3f}", milliseconds);
}

Table variant_columns(const Result& result, const std::string& first_title) {
  Table table{.columns = {{first_title, Kind::code}}};
  for (const auto& variant : result.variants) table.columns.push_back({variant.name});
  return table;
}

Table statement_table(const Result& result) {
  Table table = variant_columns(result, "Statement, mean ms");
  for (const auto& statement : result.variants.front().details.statements) {
    const size_t index = table.rows.size();
    table.rows.push_back({statement.text});
    for (const auto& variant : result.variants) {
      const auto& own = variant.details.statements;
      table.rows.back().emplace_back(
          index < own.size() ? format_milliseconds(own[index].milliseconds) : "-");
    }
  }
  return table;
}

}  // namespace

Section gap_section(const Result& result) {
  Table table{.columns = {{"Variant", Kind::text},
                          {"Ids skipped in the run"},
                          {"Ids skipped by each short session"}}};
  for (const auto& variant : result.variants) {
    if (!variant.trials.front().gaps) return {};
    const auto average = [&](std::uint64_t Gaps::* member) {
      return format_count(mean(samples(
          variant, [&](const Trial& trial) { return trial.gaps.value_or(Gaps()).*member; })));
    };
    table.rows.push_back({variant.name, average(&Gaps::in_run), average(&Gaps::per_session)});
  }
  return {"Gaps",
          {table, Paragraph{"A session takes ids in blocks, and what it has not used when it ends "
                            "is lost. A short session is one that takes a single id.",
                            true}}};
}

Section latency_section(const Result& result) {
  Table table{
      .columns = {{"Variant", Kind::text}, {"Median ms"}, {"95th pct. ms"}, {"99th pct. ms"}}};
  for (const auto& variant : result.variants) {
    const auto& latency = variant.details.latency;
    if (!latency) return {};
    table.rows.push_back({variant.name, format_milliseconds(latency->p50),
                          format_milliseconds(latency->p95), format_milliseconds(latency->p99)});
  }
  Section section{"Latency", {table}, Section::Rank::detail};
  if (const Table statements = statement_table(result); statements.rows.size() > 1) {
    section.blocks.emplace_back(statements);
  }
  section.blocks.emplace_back(
      Paragraph{"From the warm-up round, so that recording them slows no timed trial.", true});
  return section;
}

Section top_statement_section(const Result& result) {
  Table table{
      .columns = {
          {"Variant", Kind::text}, {"Total"}, {"Mean ms"}, {"Calls"}, {"Statement", Kind::code}}};
  for (const auto& variant : result.variants) {
    for (const auto& statement : variant.details.top_statements) {
      table.rows.push_back({variant.name, format_seconds(statement.seconds()),
                            format_milliseconds(statement.milliseconds),
                            format_count(static_cast<double>(statement.calls)), statement.text});
    }
  }
  if (table.rows.empty()) return {};
  return {"Slowest statements",
          {table, Paragraph{"By total time, from pg_stat_statements in the warm-up round.", true}},
          Section::Rank::detail};
}

Section settings_section(const Result& result) {
  std::set<std::string> names;
  for (const auto& variant : result.variants) {
    for (const auto& [name, value] : variant.settings) names.insert(name);
  }
  if (names.empty()) return {};
  Table table = variant_columns(result, "Setting");
  for (const auto& name : names) {
    table.rows.push_back({name});
    for (const auto& variant : result.variants) {
      const auto found = variant.settings.find(name);
      table.rows.back().emplace_back(found == variant.settings.end() ? "default" : found->second);
    }
  }
  return {"Server settings", {table}, Section::Rank::record};
}

}  // namespace mayfly::results
