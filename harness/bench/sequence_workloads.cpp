#include "base/stopwatch.hpp"
#include "base/strings.hpp"
#include "bench/workload.hpp"
#include "results/render/figures.hpp"

namespace mayfly::bench {
namespace {

/// Two new sessions take an id each. The first shows what the run skipped, and the second what
/// the first did.
results::Gaps measure_gaps(const Target& target, const std::string& sequence, std::uint64_t used) {
  const auto next_after = [&](std::uint64_t last) {
    const std::string id = postgres::Connection(target.keywords)
                               .query_value(fmt::format("SELECT nextval('{}')", sequence));
    const auto number = parse_number<std::uint64_t>(id);
    if (number <= last) throw Error("the sequence gave {} after {} ids were taken", id, last);
    return *number;
  };
  const std::uint64_t first = next_after(used);
  return {first - used - 1, next_after(first) - first - 1};
}

class Nextval : public Workload {
 public:
  explicit Nextval(PgbenchOptions options) : options_(std::move(options)) {}

  [[nodiscard]] results::WorkloadFacts facts() const override {
    return {.name = "nextval",
            .description = "SELECT nextval(...): " + options_.describe(),
            .run_time_alone = true};
  }

  void prepare(const Target& target) const override {
    postgres::Connection(target.keywords)
        .query(fmt::format("CREATE SEQUENCE ids CACHE {}", target.sequence_cache));
  }

  results::Trial run(const Target& target, results::Details* details) const override {
    results::Trial trial =
        run_pgbench(options_, "SELECT nextval('ids');\n", target.keywords, details);
    // Connecting many clients can take as long as their calls, and would hide the difference.
    trial.run = static_cast<double>(trial.transactions) / trial.tps;
    return trial;
  }

  void check(const Target& target, results::Trial& trial) const override {
    trial.gaps = measure_gaps(target, "ids", trial.transactions);
  }

 private:
  PgbenchOptions options_;
};

class SerialInsert : public Workload {
 public:
  explicit SerialInsert(std::uint64_t rows) : rows_(rows) {}

  [[nodiscard]] results::WorkloadFacts facts() const override {
    return {.name = "serial-insert",
            .description = fmt::format("One INSERT of {} into a table with a serial key",
                                       results::count_of(static_cast<double>(rows_), "row")),
            .check = "The rows were counted after every trial.",
            .run_time_alone = true};
  }

  void prepare(const Target& target) const override {
    postgres::Connection connection(target.keywords);
    connection.query(
        "CREATE TABLE sensor_log (sensor_log_id serial PRIMARY KEY, location varchar, "
        "reading bigint, reading_date timestamp)");
    connection.query(fmt::format("ALTER SEQUENCE {} CACHE {}", sequence, target.sequence_cache));
  }

  results::Trial run(const Target& target, results::Details* /*details*/) const override {
    postgres::Connection connection(target.keywords);
    const Stopwatch watch;
    connection.query(fmt::format(
        "INSERT INTO sensor_log (location, reading, reading_date) "
        "SELECT (n % 1000)::varchar, n % 100, timestamp '2000-01-01' + n * interval '10 seconds' "
        "FROM generate_series(1, {}) AS n",
        rows_));
    const double seconds = watch.seconds();
    return {.run = seconds, .tps = 1 / seconds, .transactions = 1, .rows = rows_};
  }

  void check(const Target& target, results::Trial& trial) const override {
    const std::string rows =
        postgres::Connection(target.keywords).query_value("SELECT count(*) FROM sensor_log");
    if (rows != std::to_string(rows_)) {
      throw Error("the server lost or added data: sensor_log has {} rows, not {}", rows, rows_);
    }
    trial.gaps = measure_gaps(target, sequence, rows_);
  }

 private:
  static constexpr const char* sequence = "sensor_log_sensor_log_id_seq";
  std::uint64_t rows_;
};

}  // namespace

std::unique_ptr<Workload> nextval_workload(const PgbenchOptions& options) {
  return std::make_unique<Nextval>(options);
}

std::unique_ptr<Workload> serial_insert_workload(std::uint64_t rows) {
  return std::make_unique<SerialInsert>(rows);
}

}  // namespace mayfly::bench
