#include <set>

#include "results/json/field.hpp"
#include "results/json/json.hpp"

namespace mayfly::results {
namespace {

Origin read_origin(const Field& root) {
  const Field machine = root["machine"];
  Origin origin{root["mayfly"].text(), root["started"].text(), root["postgresql"].text()};
  origin.machine = {machine["processor"].text(), machine["processors"].count(),
                    machine["memory_bytes"].count(), machine["system"].text()};
  return origin;
}

StartupParts read_parts(const Field& seconds) {
  StartupParts parts;
  for (const auto& [key, value] : seconds.members()) {
    if (key == "startup" || key == "run" || key == "teardown" || key == "total") continue;
    parts[key] = value.number();
  }
  return parts;
}

Trial read_trial(const Field& field) {
  const Field seconds = field["seconds"];
  Trial trial{.startup = seconds["startup"].number(),
              .run = seconds["run"].number(),
              .teardown = seconds["teardown"].number(),
              .startup_parts = read_parts(seconds),
              .cache = field["cache"].text(),
              .tps = field["tps"].number(),
              .transactions = field["transactions"].count(),
              .rows = field["rows"].count()};
  for (const char* phase : {"startup", "teardown"}) {
    if (!seconds[phase]) seconds[phase].refuse("given");
  }
  if (trial.run < 1e-9) seconds["run"].refuse("a time above 0");
  if (const Field gaps = field["gaps"]) {
    trial.gaps = {gaps["in_run"].count(), gaps["per_session"].count()};
  }
  if (const Field storage = field["storage"]) {
    // A zero in their place would be taken for proof that storage does not matter.
    for (const char* key : {"seconds", "busy_seconds"}) {
      if (!storage[key]) storage[key].refuse("given");
    }
    trial.storage = {storage["seconds"].number(), storage["sync_seconds"].number(),
                     storage["wal_write_seconds"].number(), storage["busy_seconds"].number()};
  }
  return trial;
}

StatementTime read_statement(const Field& field) {
  return {field["text"].text(), field["mean_ms"].number(), field["calls"].count()};
}

WorkTime read_work(const Field& field) {
  return {field["seconds"].number(), field["count"].count()};
}

std::optional<DatabaseTime> read_database(const Field& field) {
  if (!field) return std::nullopt;
  DatabaseTime database{.encrypted = read_work(field["encrypted"]),
                        .busy_seconds = field["busy_seconds"].number(),
                        .ddl_pause_seconds = field["ddl_pause_seconds"].number(),
                        .own_seconds = field["mayfly_seconds"].number(),
                        .statements = field["top_statements"].list(read_statement),
                        .dropped_statements = field["dropped_statements"].flag()};
  for (size_t i = 0; i < work_names.size(); ++i) {
    database.kinds.at(i) = read_work(field["kinds"][work_names.at(i)]);
  }
  return database;
}

Variant read_variant(const Field& field) {
  Variant variant{.name = field["name"].text(),
                  .use = field["use"].text(),
                  .storage = field["storage"].text(),
                  .filesystem = field["filesystem"].text(),
                  .durable = field["durable"].flag(),
                  .first_start = field["first_start_seconds"].number(),
                  .first_start_parts = read_parts(field["first_start_parts"]),
                  .peak_bytes = field["peak_bytes"].count(),
                  .trials = field["trials"].list(read_trial)};
  // GCC 12 destroys an aggregate that is nested in such a list twice, if a later member throws.
  variant.details = {.statements = field["statements"].list(read_statement),
                     .top_statements = field["top_statements"].list(read_statement),
                     .database = read_database(field["database"]),
                     .run = field["database"]["run_seconds"].number()};
  if (variant.name.empty()) field["name"].refuse("given");
  if (variant.details.database && variant.details.run < 1e-9) {
    field["database"]["run_seconds"].refuse("a time above 0");
  }
  // The format tells a setup, and a repeat such as "tmpfs (2)", by the name alone.
  variant.setup = setup_named(variant.name);
  if (const size_t mark = variant.name.rfind(" ("); mark != std::string::npos) {
    variant.repeats = variant.name.substr(0, mark);
  }
  for (const auto& [name, value] : field["settings"].members()) {
    variant.settings[name] = value.text();
  }
  if (const Field latency = field["latency_ms"]) {
    variant.details.latency = {latency["p50"].number(), latency["p95"].number(),
                               latency["p99"].number()};
  }
  return variant;
}

Result read_result(const Field& root) {
  const Field workload = root["workload"];
  Result result{.origin = read_origin(root),
                .server = root["server"].text(),
                .most_rounds = root["most_rounds"].count(),
                .warmed_up = !root["warmed_up"] || root["warmed_up"].flag(),
                .out_of_time = root["out_of_time"].flag(),
                .failure = root["failure"].text(),
                .variants = root["variants"].list(read_variant)};
  result.workload = {workload["name"].text(), workload["description"].text(),
                     workload["check"].text(), workload["compared"].text() == "run"};
  if (root["format"].number() != 1 || result.variants.empty()) {
    throw Error(
        "this is no result of an experiment; save one with `profile`, `compare` or `bench` --json");
  }
  std::set<std::string> names;
  for (const auto& variant : result.variants) {
    if (!names.insert(variant.name).second) throw Error("two variants are named {}", variant.name);
    if (variant.trials.size() != result.rounds()) {
      throw Error("{} has {} trials and {} has {}; each needs one for every round", variant.name,
                  variant.trials.size(), result.variants.front().name, result.rounds());
    }
  }
  return result;
}

Profile read_profile(const Field& root) {
  const auto setup = setup_named(root["variant"].text());
  if (!setup) root["variant"].refuse("disk, tmpfs, disk-durable or tmpfs-durable");
  return {.origin = read_origin(root),
          .command = root["command"].text(),
          .exit_code = static_cast<int>(std::min(root["exit_code"].number(), 255.0)),
          .setup = *setup,
          .filesystem = root["filesystem"].text(),
          .database_name = root["database_name"].text(),
          .trial = read_trial(root),
          .database = read_database(root["database"])};
}

formats::Json parse_text(std::string_view json) {
  try {
    return formats::parse_json(json);
  } catch (const Error& error) {
    throw Error("not JSON: {:.200}", error.what());
  }
}

}  // namespace

std::variant<Result, Profile> parse_record(std::string_view json) {
  const formats::Json parsed = parse_text(json);
  const Field root(&parsed, "");
  if (root["format"].number() > 1) {
    throw Error("format {} is from a later mayfly; upgrade to read it", root["format"].number());
  }
  if (parsed.find("ram_saves_at_most") != nullptr) return read_profile(root);
  return read_result(root);
}

}  // namespace mayfly::results
