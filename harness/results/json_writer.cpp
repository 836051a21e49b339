#include <nlohmann/json.hpp>

#include "results/analysis.hpp"
#include "results/json.hpp"

namespace mayfly::results {
namespace {

using Json = nlohmann::ordered_json;

template <typename Item>
Json list_of(const std::vector<Item>& items, Json (*convert)(const Item&)) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

Json trial_json(const Trial& trial) {
  Json seconds{{"startup", trial.startup},
               {"run", trial.run},
               {"teardown", trial.teardown},
               {"total", trial.total()}};
  for (const auto& [part, value] : trial.startup_parts) seconds[part] = value;
  Json json{{"seconds", seconds}, {"tps", trial.tps}, {"transactions", trial.transactions}};
  if (!trial.cache.empty()) json["cache"] = trial.cache;
  if (trial.rows != 0) json["rows"] = trial.rows;
  if (trial.gaps) {
    json["gaps"] = {{"in_run", trial.gaps->in_run}, {"per_session", trial.gaps->per_session}};
  }
  return json;
}

Json statement_json(const StatementTime& statement) {
  Json json{{"text", statement.text}, {"mean_ms", statement.milliseconds}};
  if (statement.calls != 0) json["calls"] = statement.calls;
  return json;
}

Json variant_json(const Variant& variant) {
  Json json{{"name", variant.name},       {"use", variant.use},
            {"storage", variant.storage}, {"filesystem", variant.filesystem},
            {"durable", variant.durable}, {"settings", variant.settings}};
  if (variant.first_start != 0) json["first_start_seconds"] = variant.first_start;
  if (variant.peak_bytes != 0) json["peak_bytes"] = variant.peak_bytes;
  const Profile& profile = variant.profile;
  if (const auto& latency = profile.latency) {
    json["latency_ms"] = {{"p50", latency->p50}, {"p95", latency->p95}, {"p99", latency->p99}};
  }
  if (!profile.statements.empty()) json["statements"] = list_of(profile.statements, statement_json);
  if (!profile.top_statements.empty()) {
    json["top_statements"] = list_of(profile.top_statements, statement_json);
  }
  json["trials"] = list_of(variant.trials, trial_json);
  return json;
}

Json comparison_json(const Comparison& comparison) {
  const Speedup& speedup = comparison.speedup;
  const auto interval = speedup.interval();
  Json json{{"variant", comparison.variant->name},
            {"baseline", comparison.baseline->name},
            {"speedup", speedup.estimate()},
            {"interval", interval ? Json{interval->low, interval->high} : Json()},
            {"verdict", verdict_name(speedup.verdict())}};
  if (speedup.verdict() == Verdict::inconclusive) {
    const auto rounds = speedup.rounds_to_settle();
    json["rounds_to_settle"] = rounds ? Json(*rounds) : Json();
  }
  return json;
}

/// The library writes an infinite length as null.
Json break_even_json(const BreakEven& point) {
  const double speedup = point.runs.speedup.estimate();
  Json json = comparison_json(point.runs);
  json["first_start_seconds"] = break_even_length(point.first_cost, speedup);
  if (point.cached_cost != 0)
    json["cached_seconds"] = break_even_length(point.cached_cost, speedup);
  return json;
}

}  // namespace

std::string result_json(const Result& result) {
  const Analysis analysis(result);
  const Machine& machine = result.machine;
  Json json{{"format", 1},
            {"mayfly", result.mayfly},
            {"started", result.started},
            {"postgresql", result.postgresql},
            {"machine",
             {{"processor", machine.processor},
              {"processors", machine.processors},
              {"memory_bytes", machine.memory_bytes},
              {"system", machine.system}}},
            {"workload",
             {{"name", result.workload.name},
              {"description", result.workload.description},
              {"check", result.workload.check},
              {"compared", result.workload.run_time_alone ? "run" : "total"}}},
            {"rounds", result.rounds()},
            {"complete", result.failure.empty()}};
  if (!result.failure.empty()) json["failure"] = result.failure;
  if (!result.server.empty()) json["server"] = result.server;
  json["variants"] = list_of(result.variants, variant_json);
  json["comparisons"] = list_of(analysis.comparisons(), comparison_json);
  json["break_even"] = list_of(analysis.break_evens(), break_even_json);
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace mayfly::results
