#include "cli/commands/experiment_flags.hpp"

#include <algorithm>

#include "base/strings.hpp"
#include "cli/config/config_keys.hpp"

namespace mayfly::cli {
namespace {

using Text = const std::string&;
using Setter = std::function<void(Text)>;

constexpr std::uint64_t billion = 1'000'000'000;

std::uint64_t to_count(Text text, std::uint64_t most) {
  const auto count = parse_number<std::uint64_t>(trim(text));
  if (!count || *count < 1 || *count > most) {
    throw Error("'{}' is not a whole number from 1 to {}", text, most);
  }
  return *count;
}

Seconds to_duration(Text text) {
  const auto duration = parse_duration(text);
  if (!duration || duration->count() <= 0)
    throw Error("'{}' is not a time such as 90s or 10m", text);
  return *duration;
}

std::vector<std::string> to_list(Text text) {
  std::vector<std::string> items = split(text, ',');
  for (auto& item : items) {
    item = std::string(trim(item));
    if (item.empty()) throw Error("'{}' lacks a value; write them as A,B", text);
  }
  return items;
}

Setter count_into(std::uint64_t& count, std::uint64_t most) {
  return [&count, most](Text text) { count = to_count(text, most); };
}

Setter choice_into(std::string& choice, const std::vector<std::string>& choices) {
  return [&choice, choices](Text text) {
    choice = to_lower(text);
    if (std::ranges::count(choices, choice) == 0) {
      throw Error("'{}' is none of {}", text, join(choices, ", "));
    }
  };
}

void set_sweep(bench::Axes& axes, Text text) {
  if (!axes.setting.empty()) throw Error("an experiment sweeps one setting; give it once");
  const size_t equals = text.find('=');
  axes.setting = replace_all(to_lower(trim(text.substr(0, equals))), "-", "_");
  if (equals == std::string::npos || axes.setting.empty() ||
      axes.setting.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.") !=
          std::string::npos) {
    throw Error("'{}' is not NAME=V1,V2", text);
  }
  postgres::check_setting_name(axes.setting);
  if (axes.setting == "search_path" || axes.setting == "application_name") {
    throw Error("{} cannot be swept: mayfly keeps trials apart with it", axes.setting);
  }
  axes.values = to_list(text.substr(equals + 1));
}

}  // namespace

std::vector<Option> ExperimentFlags::compare_options() {
  return with_shared_options({});
}

std::vector<Option> ExperimentFlags::bench_options() {
  return with_shared_options({
      {"workload", "tpcb|nextval|serial-insert", "What to time (default: tpcb)",
       choice_into(workload, {"tpcb", "nextval", "serial-insert"})},
      {"script", "FILE", "Time a pgbench script instead",
       [this](Text text) {
         if (!script.empty()) throw Error("an experiment times one script; give it once");
         script = ConfigValue{.text = text}.path();
       }},
      {"clients", "N", "pgbench's connections (default: 10)", count_into(pgbench.clients, 10'000)},
      {"jobs", "N", "pgbench's threads (default: 1)", count_into(pgbench.jobs, 10'000)},
      {"transactions", "N", "Transactions for each client (default: 1000)",
       count_into(pgbench.transactions, billion)},
      {"scale", "N", "100,000s of accounts (default: 1)", count_into(pgbench.scale, 10'000)},
      {"protocol", "simple|extended|prepared", "How pgbench sends queries (default: simple)",
       choice_into(pgbench.protocol, {"simple", "extended", "prepared"})},
      {"rows", "N", "Rows for serial-insert (default: 40000)", count_into(rows, billion)},
      {"sequence-cache", "N,N",
       "The variants of nextval (default: 1,100) and serial-insert (default: 1,1000)",
       [this](Text text) {
         for (const auto& item : to_list(text)) {
           axes.sequence_caches.push_back(to_count(item, billion / 10));
         }
       }},
      {"url", "URL", "Measure an existing server, in a schema that is removed afterwards",
       [this](Text text) {
         url = trim(text);
         if (url.empty()) throw Error("the value is empty; give postgresql://user@host/database");
       }},
  });
}

std::vector<Option> ExperimentFlags::with_shared_options(std::vector<Option> options) {
  options.insert(
      options.end(),
      {{"variants", "A,B",
        "What to compare, the baseline first (default: disk-durable,tmpfs-durable,disk,tmpfs)",
        [this](Text text) {
          for (const auto& name : to_list(text)) axes.setups.push_back(bench::parse_setup(name));
        }},
       {"sweep", "NAME=V1,V2", "Compare values of a server setting",
        [this](Text text) { set_sweep(axes, text); }},
       {"rounds", "N", "Timed trials of each variant (default: until settled, at most 8)",
        [this](Text text) { schedule.rounds = to_count(text, 1000); }},
       {"max-time", "TIME", "Start no round that would end after this long, such as 10m",
        [this](Text text) { schedule.max_time = to_duration(text); }},
       {"top-statements", "N",
        "List the N statements with the most total time, from pg_stat_statements",
        count_into(top_statements, 1000)}});
  std::ranges::move(reports.options(), std::back_inserter(options));
  const size_t first_server_option = options.size();
  std::ranges::move(server.options(), std::back_inserter(options));
  // Every trial has a server, and so a log, of its own.
  std::erase_if(options, [](const Option& option) { return option.name == "log"; });

  for (size_t i = 0; i < options.size(); ++i) {
    Option& option = options[i];
    const bool is_for_run = i >= first_server_option && option.name != "json";
    option.set = [this, plain = option, is_for_run](Text text) {
      plain.set(text);
      given.insert(plain.name);
      if (!is_for_run) return;
      run_words.push_back(plain.letter != '\0' ? std::string{'-', plain.letter}
                                               : "--" + plain.name);
      if (!plain.value.empty()) run_words.push_back(plain.name == "password" ? "PASSWORD" : text);
    };
  }
  return options;
}

void ExperimentFlags::refuse(const std::vector<std::string>& names, std::string_view reason) const {
  for (const auto& name : names) {
    if (given.contains(name)) throw Error("--{} {}", name, reason);
  }
}

}  // namespace mayfly::cli
