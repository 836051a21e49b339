// A reset that keeps the backends. MAYFLY_CYCLES and MAYFLY_SEED make the first test a long run.

#include <array>
#include <future>
#include <random>

#include "base/parallel.hpp"
#include "os/signals.hpp"
#include "probe/libraries/questions.hpp"
#include "support/gateway_server.hpp"

namespace mayfly::testing {
namespace {

constexpr const char* stock_fixture = R"(
  CREATE EXTENSION amcheck;
  CREATE ROLE clerk;
  CREATE TYPE size AS ENUM ('small', 'large');
  CREATE DOMAIN amount AS int CHECK (VALUE >= 0);
  CREATE FUNCTION price(n int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN n * 2; END';
  CREATE FUNCTION tax(n int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT n + 1';
  CREATE TABLE item (id serial PRIMARY KEY, n int, name text, tags int[], at point, blob text);
  ALTER SEQUENCE item_id_seq CACHE 7;
  CREATE INDEX ON item USING hash (n);
  CREATE INDEX ON item USING gin (tags);
  CREATE INDEX ON item USING gist (at);
  CREATE INDEX ON item USING spgist (name);
  CREATE INDEX ON item USING brin (id) WITH (pages_per_range = 1);
  CREATE TABLE part (item int REFERENCES item ON DELETE CASCADE, count amount) PARTITION BY HASH (item);
  CREATE TABLE part0 PARTITION OF part FOR VALUES WITH (MODULUS 2, REMAINDER 0);
  CREATE TABLE part1 PARTITION OF part FOR VALUES WITH (MODULUS 2, REMAINDER 1);
  CREATE UNLOGGED TABLE note (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY);
  CREATE TABLE bare (id int PRIMARY KEY);
  CREATE PROCEDURE add(count int) LANGUAGE sql AS $$
    INSERT INTO item (n, name, tags, at)
    SELECT n, md5(n::text), ARRAY[n % 9], point(n, n) FROM generate_series(1, count) n $$;
  CALL add(300);
  INSERT INTO part SELECT id, 1 FROM item;
  INSERT INTO note DEFAULT VALUES;
  VACUUM item;
  SELECT lo_from_bytea(4711, 'a large object');
  ALTER TABLE part OWNER TO clerk;
  ALTER DATABASE test SET enable_seqscan = off;
  COMMENT ON DATABASE test IS 'as seeded';)";

/// These leave every relation as it is defined.
constexpr std::array rewound_changes{
    "CALL add(1)",
    "CALL add(2000)",
    "UPDATE item SET n = n + 1, tags = tags || 77 WHERE id % 3 = 0",
    "UPDATE item SET blob = (SELECT string_agg(name, '') FROM item) WHERE id = 1",
    "DELETE FROM item WHERE id > 5",
    "INSERT INTO bare SELECT generate_series(1, 3000) ON CONFLICT DO NOTHING",
    "INSERT INTO note SELECT FROM generate_series(1, 900)",
    "BEGIN; CALL add(500); ROLLBACK",
    "SELECT FROM item FOR SHARE",
    "SELECT setval('item_id_seq', last_value + 9999) FROM item_id_seq",
    "SELECT lo_put(4711, 2, 'over'), lo_create(0)",
    "SELECT gin_clean_pending_list('item_tags_idx'), brin_summarize_new_values('item_id_idx')",
    "CREATE OR REPLACE FUNCTION price(n int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 0; END'",
    "CREATE OR REPLACE FUNCTION tax(n int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 0'",
    "ALTER TYPE size ADD VALUE IF NOT EXISTS 'medium' BEFORE 'large'",
    "ALTER DOMAIN amount ADD CHECK (VALUE < 2)",
    "CREATE SCHEMA IF NOT EXISTS postgres; COMMENT ON TABLE item IS 'changed'",
    "CHECKPOINT",
};

/// It reads through each index, and its writes show where the server believes there is room.
constexpr const char* look_sql = R"(
  WITH added AS (INSERT INTO item (n) VALUES (-1) RETURNING id, ctid),
    noted AS (INSERT INTO note DEFAULT VALUES RETURNING id, ctid),
    first AS (INSERT INTO bare SELECT coalesce(max(id), 0) + 1 FROM bare RETURNING ctid)
  SELECT added.*, noted.*, first.*, (SELECT md5(string_agg(item::text, '' ORDER BY id)) FROM item),
    (SELECT count(*) FROM item WHERE n = 3), (SELECT count(*) FROM item WHERE tags @> '{3}'),
    (SELECT count(*) FROM item WHERE at <@ box '(0, 0), (9999, 9999)'),
    (SELECT count(*) FROM item WHERE name > 'a'), (SELECT count(*) FROM item WHERE id > 0),
    (SELECT count(*) FROM part), (SELECT count(*) FROM bare WHERE id > 0), lo_get(4711),
    (SELECT count(*) FROM pg_largeobject_metadata), price(4), tax(4), enum_range(NULL::size),
    5::amount, current_schema, obj_description('item'::regclass),
    pg_relation_size('part0'), pg_relation_size('bare', 'fsm'),
    (SELECT count(bt_index_check(indexrelid, true)) FROM pg_index
     WHERE indrelid::regclass::text IN ('bare', 'note', 'pg_enum', 'pg_namespace'))
  FROM added, noted, first)";

sandbox::SandboxOptions stock_options() {
  sandbox::SandboxOptions options = seeded_with(stock_fixture);
  options.run.gateway = true;
  // So few that other backends write a database's pages too.
  options.spec.settings["shared_buffers"] = "4MB";
  options.spec.settings["jit"] = "off";
  options.spec.settings["max_prepared_transactions"] = "2";
  options.spec.settings["wal_level"] = "logical";
  // Only a start from the cache defers files.
  sandbox::Sandbox{options}.stop();
  return options;
}

std::string backend_of(postgres::Connection& session) {
  return session.query_value("SELECT pg_backend_pid()");
}

/// Three sessions that stay open. Returns how many of the resets kept their backends.
size_t change_and_reset(const postgres::Endpoint& endpoint, const postgres::Rows& expected,
                        size_t resets, std::mt19937 random) {
  std::array sessions{postgres::Connection(endpoint), postgres::Connection(endpoint),
                      postgres::Connection(endpoint)};
  const auto any = [&]() -> auto& { return sessions.at(random() % sessions.size()); };
  for (auto& session : sessions) {
    session.query(fmt::format("SET client_min_messages = error; PREPARE look AS {}", look_sql));
  }
  size_t kept = 0;
  for (size_t count = 0; count < resets; ++count) {
    std::string done;
    for (auto left = random() % 5; left > 0; --left) {
      const char* change = rewound_changes.at(random() % rewound_changes.size());
      done += fmt::format("{};\n", change);
      if (random() % 8 == 0) {
        postgres::Connection(endpoint).query(change);
      } else {
        any().query(change);
      }
      // Each session caches what it sees, whether or not that still works.
      error_of(any(), "EXECUTE look");
    }
    postgres::Connection& caller = any();
    const std::string backend = backend_of(caller);
    const std::array calls{"SELECT mayfly_reset()", "BEGIN; SELECT mayfly_reset(); COMMIT",
                           "BEGIN; CALL add(9); SELECT mayfly_reset(); COMMIT"};
    caller.query(calls.at(random() % calls.size()));
    if (backend_of(caller) == backend) ++kept;
    if (const auto seen = any().query(random() % 2 == 0 ? look_sql : "EXECUTE look");
        seen != expected) {
      throw Error("after\n{}it has\n{}\nand not\n{}", done, join(seen.at(0), " "),
                  join(expected.at(0), " "));
    }
  }
  return kept;
}

TEST_CASE("a rewound database is a fresh one to the sessions that have cached it") {
  const size_t resets = std::stoul(inherited_variable("MAYFLY_CYCLES").value_or("90"));
  const auto seed = std::stoul(inherited_variable("MAYFLY_SEED").value_or("1"));
  sandbox::SandboxOptions options = stock_options();
  SUBCASE("with files deferred") {}
  SUBCASE("with so many files that its changes are logged") {
    options.run.full_copy = true;
    options.spec.settings.erase("shared_buffers");
    options.spec.fixtures.front().sql +=
        "SELECT format('CREATE TABLE pad%s ()', n) FROM generate_series(1, 1800) n \\gexec";
  }
  sandbox::Sandbox sandbox(options);
  const auto named = [&](size_t number) {
    return sandbox.endpoint().with_database(fmt::format("test__{}", number));
  };
  const postgres::Rows expected = postgres::Connection(named(9)).query(look_sql);

  // Another database's DDL wakes idle backends, to tell them of it.
  std::atomic<bool> is_over = false;
  auto neighbour = std::async(std::launch::async, [&] {
    postgres::Connection session(named(8));
    while (!is_over) {
      session.query(
          "CREATE TABLE x (LIKE item INCLUDING ALL); DROP TABLE x; SELECT pg_sleep(0.01)");
    }
  });
  std::atomic<size_t> kept = 0;
  std::string failure;
  try {
    parallel_for(3, 3, [&](size_t worker) {
      std::seed_seq seeds{seed, worker};
      kept += change_and_reset(named(worker), expected, resets / 3, std::mt19937(seeds));
    });
  } catch (const Error& error) {
    failure = fmt::format("{}\n{}", error.what(), sandbox.server().log_excerpt());
  }
  is_over = true;
  neighbour.get();
  CHECK(failure == "");
  // On a busy machine, a backend that is slow to end makes a reset replace the database.
  CHECK(kept > resets / 2);
  MESSAGE(kept.load(), " of ", resets, " resets kept their backends");

  postgres::Connection saver(named(7));
  saver.query("DELETE FROM part; SELECT mayfly_save('bare'); SELECT mayfly_reset('bare')");
  CHECK(eventually([&] {
    const std::string backend = backend_of(saver);
    saver.query("INSERT INTO part VALUES (1, 1); SELECT mayfly_reset('bare')");
    CHECK(saver.query("TABLE part").empty());
    return backend_of(saver) == backend;
  }));
  CHECK(sandbox.stop().value_or("") == "");
}

TEST_CASE("a database is replaced where a rewind would leave something behind") {
  const sandbox::Sandbox sandbox(stock_options());
  const postgres::Endpoint endpoint = sandbox.endpoint().with_database("test__a");
  postgres::Connection session(endpoint);
  postgres::Connection outside(sandbox.endpoint());
  const postgres::Rows expected = session.query(look_sql);
  const auto is_replaced_after = [&](const std::function<void()>& change) {
    const std::string backend = backend_of(session);
    change();
    session.query("SELECT mayfly_reset()");
    CHECK(session.query(look_sql) == expected);
    return backend_of(session) != backend;
  };
  CHECK_FALSE(is_replaced_after([] {}));

  for (const std::string sql : {
           "DROP TABLE bare",
           "TRUNCATE bare",
           "CREATE TABLE more ()",
           "VACUUM FULL pg_class",
           "ALTER SEQUENCE item_id_seq RESTART",
           "ALTER FUNCTION tax OWNER TO clerk",
           "GRANT EXECUTE ON FUNCTION tax TO clerk",
           "ALTER DATABASE test__a RESET ALL",
           "ALTER DATABASE test__a SET work_mem = 777",
           "ALTER DATABASE test__a OWNER TO clerk",
           "ALTER DATABASE test__a CONNECTION LIMIT 9",
           "ALTER DATABASE test__a IS_TEMPLATE true",
           "ALTER ROLE clerk IN DATABASE test__a SET work_mem = 777",
           "REVOKE TEMPORARY ON DATABASE test__a FROM PUBLIC",
           "COMMENT ON DATABASE test__a IS 'changed'",
           "BEGIN; DELETE FROM item; PREPARE TRANSACTION 'left'",
           "SELECT pg_create_logical_replication_slot('left', 'pgoutput')",
           // Above a quarter of the buffers.
           "INSERT INTO note SELECT FROM generate_series(1, 40000)",
           R"(DO $$ BEGIN EXECUTE format('COPY (SELECT) TO %L', current_setting('data_directory')
                || '/' || pg_relation_filepath('bare') || '.1'); END $$)",
           R"(DO $$ BEGIN EXECUTE format('COPY (SELECT WHERE false) TO PROGRAM %L',
                'rm ' || pg_relation_filepath('part1')); END $$)",
       }) {
    INFO(sql);
    CHECK(is_replaced_after([&] { postgres::Connection(endpoint).query(sql); }));
  }
  for (const std::string sql : {"LOAD 'dblink'", "SET search_path = pg_temp; SELECT current_schema",
                                "DECLARE held CURSOR WITH HOLD FOR TABLE item"}) {
    INFO(sql);
    postgres::Connection holder(endpoint);
    CHECK(is_replaced_after([&] { holder.query(sql); }));
  }
  postgres::Connection past_the_gateway(sandbox.server().admin(endpoint.database));
  CHECK(is_replaced_after([&] { past_the_gateway.query("BEGIN; DELETE FROM part"); }));
  CHECK(is_replaced_after([&] { outside.query("BEGIN; COMMENT ON DATABASE test__a IS 'open'"); }));
  CHECK_FALSE(is_replaced_after([] {}));
}

TEST_CASE("data that is kept after a crash is as the last test left it") {
  sandbox::SandboxOptions options = gateway_options();
  options.run.keep_on_failure = true;
  sandbox::Sandbox sandbox(options);
  postgres::Connection session(sandbox.endpoint().with_database("test__a"));
  const std::string backend = backend_of(session);
  for (const char* value : {"first", "second", "last"}) {
    session.query("SELECT mayfly_reset()");
    session.query("INSERT INTO t (v) VALUES ($1)", {value});
  }
  CHECK(backend_of(session) == backend);
  CHECK(error_of(session, "COPY (SELECT) TO PROGRAM 'kill -KILL $PPID'") != "");
  wait_for({{sandbox.server().fd()}});
  sandbox.keep();

  postgres::Server recovered(sandbox.cluster(), {.network = {.socket_only = true}});
  recovered.wait_until_ready();
  CHECK(postgres::Connection(recovered.admin("test__a")).query("TABLE t") ==
        postgres::Rows{{"1", "seed"}, {"2", "last"}});
  recovered.stop();
  remove_tree(sandbox.cluster().folder);
}

TEST_CASE_FIXTURE(EachServer, "a reset forgets the statistics, and what a sequence last gave") {
  const std::string inserts = "SELECT n_tup_ins FROM pg_stat_user_tables WHERE relname = 't'";
  for (int round = 0; round < 2; ++round) {
    session.query("INSERT INTO t (v) SELECT generate_series(1, 50)");
    reset();
    CHECK_CONTAINS(error_of(session, "SELECT currval('t_id_seq')"), "55000");
  }
  session.query("INSERT INTO t (v) VALUES ('one')");
  // A backend reports its counts at the latest when it ends.
  session = postgres::Connection(endpoint);
  CHECK(eventually([&] { return other.query_value(inserts) == "1"; }));
}

TEST_CASE_FIXTURE(GatewayServer, "only a superuser can ask the server to drop its buffers") {
  const std::string question = fmt::format(
      "{} {} {} {} */", probe::vacate_question,
      session.query_value("SELECT oid FROM pg_database WHERE datname = current_database()"),
      backend_of(session), backend_of(other));
  postgres::Connection outside(endpoint.with_database("test"));
  CHECK(outside.query_value(question) == "0");
  outside.query("BEGIN; SET LOCAL ROLE reader");
  CHECK(outside.query_value(question) == "0");
  outside.query("RESET ROLE");
  CHECK(outside.query_value(question) == "1");
}

}  // namespace
}  // namespace mayfly::testing
