#include "formats/json.hpp"
#include "results/advice.hpp"
#include "results/analysis.hpp"
#include "results/json/json.hpp"

namespace mayfly::results {
namespace {

using formats::Json;
using Object = Json::Object;

template <typename Item>
Json list_of(const std::vector<Item>& items, Object (*convert)(const Item&)) {
  Json::Array list;
  for (const auto& item : items) list.emplace_back(convert(item));
  return list;
}

template <typename Number>
Json or_null(const std::optional<Number>& number) {
  return number ? Json(*number) : Json();
}

void append(Object& object, const Object& more) {
  object.insert(object.end(), more.begin(), more.end());
}

Object start_record(const Origin& origin) {
  const Machine& machine = origin.machine;
  return {{"format", 1},
          {"mayfly", origin.mayfly},
          {"started", origin.started},
          {"postgresql", origin.postgresql},
          {"machine", Object{{"processor", machine.processor},
                             {"processors", machine.processors},
                             {"memory_bytes", machine.memory_bytes},
                             {"system", machine.system}}}};
}

Object seconds_json(const Trial& trial) {
  Object seconds{{"startup", trial.startup},
                 {"run", trial.run},
                 {"teardown", trial.teardown},
                 {"total", trial.total()}};
  seconds.insert(seconds.end(), trial.startup_parts.begin(), trial.startup_parts.end());
  return seconds;
}

Object storage_json(const StorageTime& storage) {
  return {{"seconds", storage.seconds},
          {"sync_seconds", storage.sync_seconds},
          {"wal_write_seconds", storage.wal_write_seconds},
          {"busy_seconds", storage.busy_seconds}};
}

Object trial_json(const Trial& trial) {
  Object json{
      {"seconds", seconds_json(trial)}, {"tps", trial.tps}, {"transactions", trial.transactions}};
  if (!trial.cache.empty()) json.emplace_back("cache", trial.cache);
  if (trial.rows != 0) json.emplace_back("rows", trial.rows);
  if (const auto& gaps = trial.gaps) {
    json.emplace_back("gaps", Object{{"in_run", gaps->in_run}, {"per_session", gaps->per_session}});
  }
  if (trial.storage) json.emplace_back("storage", storage_json(*trial.storage));
  return json;
}

Object statement_json(const StatementTime& statement) {
  Object json{{"text", statement.text}, {"mean_ms", statement.milliseconds}};
  if (statement.calls != 0) json.emplace_back("calls", statement.calls);
  return json;
}

Object statement_with_total(const StatementTime& statement) {
  Object json = statement_json(statement);
  json.emplace_back("seconds", statement.seconds());
  return json;
}

Object work_json(const WorkTime& work) {
  return {{"seconds", work.seconds}, {"count", work.count}};
}

Object database_json(const DatabaseTime& database) {
  Object kinds;
  for (size_t i = 0; i < work_names.size(); ++i) {
    kinds.emplace_back(work_names.at(i), work_json(database.kinds.at(i)));
  }
  const auto if_known = [&](const Json& json) { return database.knows_kinds() ? json : Json(); };
  return {{"seconds", database.seconds()},
          {"busy_seconds", database.busy_seconds},
          {"connections", database.connections()},
          {"kinds", if_known(kinds)},
          {"encrypted", work_json(database.encrypted)},
          {"ddl_pause_seconds", if_known(database.ddl_pause_seconds)},
          {"mayfly_seconds", database.own_seconds},
          {"top_statements", if_known(list_of(database.statements, statement_with_total))},
          {"dropped_statements", database.dropped_statements}};
}

Object details_json(const Details& details) {
  Object json;
  if (const auto& latency = details.latency) {
    json.emplace_back("latency_ms",
                      Object{{"p50", latency->p50}, {"p95", latency->p95}, {"p99", latency->p99}});
  }
  if (!details.statements.empty()) {
    json.emplace_back("statements", list_of(details.statements, statement_json));
  }
  if (!details.top_statements.empty()) {
    json.emplace_back("top_statements", list_of(details.top_statements, statement_json));
  }
  if (details.database) {
    Object database = database_json(*details.database);
    database.emplace_back("run_seconds", details.run);
    json.emplace_back("database", database);
  }
  return json;
}

Object variant_json(const Variant& variant) {
  Object json{{"name", variant.name},       {"use", variant.use},
              {"storage", variant.storage}, {"filesystem", variant.filesystem},
              {"durable", variant.durable}, {"settings", variant.settings}};
  if (variant.first_start != 0) json.emplace_back("first_start_seconds", variant.first_start);
  if (!variant.first_start_parts.empty()) {
    json.emplace_back("first_start_parts", variant.first_start_parts);
  }
  if (variant.peak_bytes != 0) json.emplace_back("peak_bytes", variant.peak_bytes);
  append(json, details_json(variant.details));
  json.emplace_back("trials", list_of(variant.trials, trial_json));
  return json;
}

Object comparison_json(const Comparison& comparison) {
  const Speedup& speedup = comparison.speedup;
  const auto interval = speedup.interval();
  Object json{{"variant", comparison.variant->name},
              {"baseline", comparison.baseline->name},
              {"speedup", speedup.estimate()},
              {"interval", interval ? Json::Array{interval->low, interval->high} : Json()},
              {"verdict", verdict_name(comparison.verdict)},
              {"basis", comparison.is_by_storage ? "storage" : "stopwatch"}};
  if (comparison.verdict == Verdict::inconclusive) {
    json.emplace_back("rounds_to_settle", or_null(speedup.rounds_to_settle()));
  }
  if (const auto& storage = comparison.storage) {
    append(json, {{"storage_speedup", storage->factor()},
                  {"ceiling", storage->bounds().high},
                  {"beyond_ceiling", comparison.is_beyond_ceiling}});
  }
  return json;
}

/// An infinite length is written as null.
Object break_even_json(const BreakEven& point) {
  Object json = comparison_json(point.runs);
  for (const auto& [key, cost] : {std::pair("first_start_seconds", point.first_cost),
                                  std::pair("initdb_seconds", point.initdb_cost),
                                  std::pair("cached_seconds", point.cached_cost)}) {
    if (cost != 0) json.emplace_back(key, break_even_length(cost, point.runs.factor()));
  }
  return json;
}

Object advice_json(const Advice& advice) {
  return {{"remedy", remedy_names.at(static_cast<size_t>(advice.remedy))},
          {"saves_at_most", advice.saves_at_most},
          {"line", advice.line}};
}

}  // namespace

std::string result_json(const Result& result) {
  const Analysis analysis(result);
  const WorkloadFacts& workload = result.workload;
  Object json = start_record(result.origin);
  append(json, {{"workload", Object{{"name", workload.name},
                                    {"description", workload.description},
                                    {"check", workload.check},
                                    {"compared", workload.run_time_alone ? "run" : "total"}}},
                {"rounds", result.rounds()},
                {"warmed_up", result.warmed_up},
                {"out_of_time", result.out_of_time},
                {"complete", result.failure.empty()}});
  if (result.most_rounds != 0) json.emplace_back("most_rounds", result.most_rounds);
  if (!result.failure.empty()) json.emplace_back("failure", result.failure);
  if (!result.server.empty()) json.emplace_back("server", result.server);
  append(json, {{"variants", list_of(result.variants, variant_json)},
                {"comparisons", list_of(analysis.comparisons(), comparison_json)},
                {"break_even", list_of(analysis.break_evens(), break_even_json)}});
  return Json(json).indented();
}

std::string profile_json(const Profile& profile) {
  const Trial& trial = profile.trial;
  Object json = start_record(profile.origin);
  append(json, {{"command", profile.command},
                {"exit_code", profile.exit_code},
                {"variant", profile.setup.name()},
                {"filesystem", profile.filesystem},
                {"database_name", profile.database_name},
                {"cache", trial.cache},
                {"seconds", seconds_json(trial)},
                {"database", profile.database ? database_json(*profile.database) : Json()},
                {"storage", trial.storage ? storage_json(*trial.storage) : Json()},
                {"ram_saves_at_most", or_null(ram_saves_at_most(profile))},
                {"durability_saves_at_most", or_null(durability_saves_at_most(profile))},
                {"advice", list_of(advise(profile), advice_json)}});
  return Json(json).indented();
}

}  // namespace mayfly::results
