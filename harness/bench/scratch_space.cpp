#include "bench/scratch_space.hpp"

#include <future>
#include <thread>

#include "base/random.hpp"
#include "base/strings.hpp"
#include "os/signals.hpp"
#include "postgres/quote.hpp"

namespace mayfly::bench {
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

void remove(const postgres::ConnectionKeywords& server, const std::string& name,
            const std::string& drop) {
  postgres::Connection connection(server);
  for (const Stopwatch waited;; wait_for({}, Seconds(0.05))) {
    try {
      // A statement outlives its client, and would hold its locks to the end.
      connection.query(
          "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
          "WHERE application_name = $1 AND state <> 'idle'",
          {name});
      connection.query(drop);
      return;
    } catch (const postgres::SqlError&) {
      // Postgres-XL refuses until the ended sessions have left its pool.
      if (waited.seconds() > 5) throw;
    }
  }
}

}  // namespace

postgres::ConnectionKeywords with_settings(postgres::ConnectionKeywords keywords,
                                           const postgres::Settings& settings) {
  for (const auto& [name, value] : settings) {
    std::string& options = keywords["options"];
    options += " -c ";
    for (const char c : name + "=" + value) {
      if (std::string_view("\\ \t\n\v\f\r").contains(c)) options += '\\';
      options += c;
    }
  }
  return keywords;
}

ScratchSpace::ScratchSpace(const postgres::ConnectionKeywords& server, const Notify& notify)
    : remover_{server, notify}, keywords_(server) {
  const std::string name = "mayfly_" + random_token(16);
  postgres::Connection creator(server);
  remover_.is_database = !creator.query_value("SELECT to_regclass('pg_catalog.pgxc_node')").empty();
  const std::string kind = remover_.is_database ? "database" : "schema";
  remover_.name = name;
  try {
    // Cut short, this might commit after the Remover had looked for it.
    run_uninterrupted([creator = std::move(creator), kind, name]() mutable {
      creator.query(fmt::format("CREATE {} {}", kind, name));
    });
  } catch (const postgres::SqlError& error) {
    if (!error.fields().state.empty()) remover_.name.clear();
    throw Error("cannot create a {} to work in: {}; give --url a user who may", kind, error.what());
  }
  keywords_["application_name"] = name;
  if (remover_.is_database) {
    keywords_["dbname"] = name;
    return;
  }
  keywords_ = with_settings(keywords_, {{"search_path", name}});
  if (postgres::Connection(keywords_).query_value("SHOW search_path") != name) {
    throw Error(
        "the server ignores the connection's search_path, so your own tables would be at risk; "
        "give --url the server itself, not a pooler");
  }
}

void ScratchSpace::apply(const postgres::Settings& settings) {
  keywords_ = with_settings(keywords_, settings);
  if (!remover_.is_database) return;
  for (const auto& [name, value] : settings) {
    postgres::Connection(remover_.server)
        .query(fmt::format("ALTER DATABASE {} SET {} = {}", remover_.name,
                           postgres::quote_identifier(name), postgres::quote_literal(value)));
  }
}

ScratchSpace::Remover::~Remover() {
  if (name.empty()) return;
  const std::string drop = is_database ? fmt::format("DROP DATABASE IF EXISTS {}", name)
                                       : fmt::format("DROP SCHEMA IF EXISTS {} CASCADE", name);
  try {
    run_uninterrupted([keywords = server, space = name, drop] { remove(keywords, space, drop); });
  } catch (const std::exception& error) {
    notify(fmt::format("cannot clean up on the server ({}); run there: {}", error.what(), drop));
  }
}

}  // namespace mayfly::bench
