// The client of per_test.py. Under `mayfly run`, it times cycles of: get a database, connect,
// insert 100 rows, run SQL, give it back.
//
//   cycles pool|template|file_copy WORKERS CYCLES [SQL]   prints the seconds for each cycle
//   cycles reset|state WORKERS CYCLES [SQL]               the same under one name for each worker,
//                                                         with a reset to the fixtures or to
//                                                         `saved`
//   cycles lease WORKERS CYCLES                           the same, with no connection
//   cycles hand_out 1 CYCLES                              prints the median seconds of a hand-out

#include <algorithm>
#include <iostream>

#include "base/parallel.hpp"
#include "base/random.hpp"
#include "integrations/cpp/mayfly/database.hpp"
#include "os/signals.hpp"
#include "postgres/connection.hpp"

namespace {

using namespace mayfly;

postgres::Connection connect(const std::string& database) {
  return postgres::Connection(
      postgres::ConnectionKeywords{{"dbname", database}, {"gssencmode", "disable"}});
}

void test(const std::string& database, const std::string& sql) {
  connect(database).query("INSERT INTO t1 (body) SELECT generate_series(1, 100);" + sql);
}

void cycle(const std::string& method, const std::string& sql) {
  if (method == "pool" || method == "lease") {
    const Database database;
    if (method == "pool") test(database.name(), sql);
    return;
  }
  if (method == "reset" || method == "state") {
    thread_local const Database database;
    test(database.name(), sql);
    reset(database.name(), method == "state" ? "saved" : "");
    return;
  }
  thread_local postgres::Connection admin = connect("postgres");
  const std::string name = "clone_" + random_token(8);
  admin.query(fmt::format("CREATE DATABASE {} TEMPLATE test {}", name,
                          method == "file_copy" ? "STRATEGY FILE_COPY" : ""));
  test(name, sql);
  admin.query("DROP DATABASE " + name);
}

double median_hand_out(size_t cycles) {
  std::vector<double> seconds;
  while (seconds.size() < cycles) {
    wait_for({}, Seconds(0.03));  // A test's own time, in which the next database gets ready.
    const Stopwatch watch;
    const Database database;
    seconds.push_back(watch.seconds());
  }
  std::sort(seconds.begin(), seconds.end());
  return seconds.at(cycles / 2);
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const std::string& method = arguments.at(0);
  const size_t cycles = std::stoul(arguments.at(2));
  if (method == "hand_out") {
    std::cout << median_hand_out(cycles) << '\n';
    return 0;
  }
  const Stopwatch watch;
  parallel_for(cycles, std::stoul(arguments.at(1)),
               [&](size_t) { cycle(method, arguments.size() > 3 ? arguments[3] : ""); });
  std::cout << watch.seconds() / static_cast<double>(cycles) << '\n';
}
