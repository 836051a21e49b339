#include <algorithm>

#include "base/strings.hpp"
#include "bench/workload.hpp"

namespace mayfly::bench {
namespace {

constexpr std::uint64_t largest_script = 1 << 20;

/// The tables that `pgbench -i` makes, as SQL, so that they can be cached like any fixture.
std::vector<std::string> pgbench_tables(std::uint64_t scale) {
  std::vector<std::string> statements{
      "CREATE TABLE pgbench_history "
      "(tid int, bid int, aid int, delta int, mtime timestamp, filler char(22))"};
  const auto add = [&](const char* table, const char* key, const char* columns, const char* values,
                       std::uint64_t rows) {
    statements.insert(statements.end(),
                      {fmt::format("CREATE TABLE {} ({} int NOT NULL, {}) WITH (fillfactor = 100)",
                                   table, key, columns),
                       fmt::format("INSERT INTO {} SELECT n, {} FROM generate_series(1, {}) AS n",
                                   table, values, rows * scale),
                       fmt::format("VACUUM FREEZE ANALYZE {}", table),
                       fmt::format("ALTER TABLE {} ADD PRIMARY KEY ({})", table, key)});
  };
  add("pgbench_branches", "bid", "bbalance int, filler char(88)", "0", 1);
  add("pgbench_tellers", "tid", "bid int, tbalance int, filler char(84)", "(n - 1) / 10 + 1, 0",
      10);
  add("pgbench_accounts", "aid", "bid int, abalance int, filler char(84)",
      "(n - 1) / 100000 + 1, 0, ''", 100'000);
  statements.emplace_back("VACUUM ANALYZE pgbench_history");
  return statements;
}

class Tpcb : public Workload {
 public:
  explicit Tpcb(PgbenchOptions options) : options_(std::move(options)) {}

  [[nodiscard]] results::WorkloadFacts facts() const override {
    return {"tpcb",
            fmt::format("pgbench's TPC-B: {}, scale {}", options_.describe(), options_.scale),
            "The balances added up after every trial."};
  }

  [[nodiscard]] std::vector<std::string> seed() const override {
    return pgbench_tables(options_.scale);
  }

  results::Trial run(const Target& target, results::Details* details) const override {
    return run_pgbench(options_, "", target.keywords, details);
  }

  void check(const Target& target, results::Trial& trial) const override {
    postgres::Connection connection(target.keywords);
    std::vector<std::string> sums;
    for (const char* sum :
         {"sum(abalance) FROM pgbench_accounts", "sum(tbalance) FROM pgbench_tellers",
          "sum(bbalance) FROM pgbench_branches", "sum(delta) FROM pgbench_history"}) {
      sums.push_back(connection.query_value(fmt::format("SELECT {}", sum)));
    }
    const std::string rows = connection.query_value("SELECT count(*) FROM pgbench_history");
    if (std::ranges::count(sums, sums.front()) != std::ssize(sums) ||
        rows != std::to_string(trial.transactions)) {
      throw Error(
          "the balances do not add up, so the server lost or changed data: accounts, tellers, "
          "branches and history sum to {}, and history has {} rows for {} transactions",
          join(sums, ", "), rows, trial.transactions);
    }
  }

 private:
  PgbenchOptions options_;
};

std::string read_script(const fs::path& path) {
  if (fs::is_regular_file(path) && fs::file_size(path) > largest_script) {
    throw Error("{} is over {}; load data with --fixture, and keep the script to one transaction",
                path.string(), format_bytes(largest_script));
  }
  std::string text = read_file(path);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (trim(text).empty()) throw Error("{} is empty; give a pgbench script", path.string());
  // pgbench would quietly stop reading at the first one.
  if (text.contains({"\0", 1})) throw Error("{} holds NUL bytes; save it as UTF-8", path.string());
  return text;
}

class Script : public Workload {
 public:
  Script(PgbenchOptions options, const fs::path& path, bool with_tables)
      : options_(std::move(options)),
        path_(path),
        text_(read_script(path)),
        with_tables_(with_tables && to_lower(text_).contains("pgbench_")) {}

  [[nodiscard]] results::WorkloadFacts facts() const override {
    return {"script", fmt::format("The pgbench script {}: {}{}", path_.filename().string(),
                                  options_.describe(),
                                  with_tables_ ? fmt::format(", scale {}", options_.scale) : "")};
  }

  [[nodiscard]] std::vector<std::string> seed() const override {
    return with_tables_ ? pgbench_tables(options_.scale) : std::vector<std::string>();
  }

  results::Trial run(const Target& target, results::Details* details) const override {
    try {
      return run_pgbench(options_, text_, target.keywords, details);
    } catch (const Error& error) {
      // pgbench reads the script from its input, and so calls it "-".
      throw Error("{}: {}", path_.string(),
                  replace_all(error.what(), " -:", fmt::format(" {}:", path_.string())));
    }
  }

 private:
  PgbenchOptions options_;
  fs::path path_;
  std::string text_;
  bool with_tables_;
};

}  // namespace

std::unique_ptr<Workload> tpcb_workload(const PgbenchOptions& options) {
  return std::make_unique<Tpcb>(options);
}

std::unique_ptr<Workload> script_workload(const PgbenchOptions& options, const fs::path& script,
                                          bool with_tables) {
  return std::make_unique<Script>(options, script, with_tables);
}

}  // namespace mayfly::bench
