#include "bench/scratch_schema.hpp"

#include <future>
#include <thread>

#include "os/random.hpp"
#include "os/stopwatch.hpp"
#include "os/text.hpp"

namespace mayfly {
namespace {

constexpr Seconds patience{30};

/// Waits in other threads take no signals. The thread is left behind if the server hangs.
template <typename Work>
void run_uninterrupted(Work work) {
  std::packaged_task<void()> task(std::move(work));
  auto done = task.get_future();
  std::thread(std::move(task)).detach();
  if (done.wait_for(patience) != std::future_status::ready) {
    throw Error("the server did not answer within {} s", patience.count());
  }
  done.get();
}

}  // namespace

ConnectionKeywords with_setting(ConnectionKeywords keywords, const std::string& name,
                                const std::string& value) {
  std::string& options = keywords["options"];
  options += " -c ";
  for (const char c : name + "=" + value) {
    if (contains("\\ \t\n\v\f\r", {&c, 1})) options += '\\';
    options += c;
  }
  return keywords;
}

ScratchSchema::ScratchSchema(const ConnectionKeywords& server, const Notify& notify)
    : remover_{server, notify, ""} {
  const std::string name = "mayfly_" + random_token(16);
  Connection creator(server);
  remover_.name = name;
  try {
    // Cut short, this might commit after the schema had been looked for.
    run_uninterrupted(
        [creator = std::move(creator), name]() mutable { creator.query("CREATE SCHEMA " + name); });
  } catch (const SqlError& error) {
    if (!error.fields().state.empty()) remover_.name.clear();
    throw Error(
        "cannot create a schema to work in: {}; give --url a database that its user may "
        "create schemas in",
        error.what());
  }
  keywords_ = with_setting(server, "search_path", name);
  keywords_["application_name"] = name;
  if (Connection(keywords_).query_value("SHOW search_path") != name) {
    throw Error(
        "the server ignores the connection's search_path, so your own tables would be at risk; "
        "give --url the server itself, not a pooler");
  }
}

ScratchSchema::Remover::~Remover() {
  if (name.empty()) return;
  const std::string drop = fmt::format("DROP SCHEMA IF EXISTS {} CASCADE", name);
  try {
    run_uninterrupted([keywords = server, schema = name, drop] {
      Connection connection(keywords);
      // A statement outlives its client, and would hold its locks to the end.
      connection.query(
          "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
          "WHERE application_name = $1 AND state <> 'idle'",
          {schema});
      connection.query(drop);
    });
  } catch (const std::exception& error) {
    notify(fmt::format("cannot remove the scratch schema ({}); run: {}", error.what(), drop));
  }
}

}  // namespace mayfly
