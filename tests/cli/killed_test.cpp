// MAYFLY_RUNS makes the last test the soak that docs/safety.md reports.

#include <fcntl.h>

#include <array>
#include <random>

#include "os/signals.hpp"
#include "support/old_kernel.hpp"
#include "support/traces.hpp"

namespace mayfly::testing {
namespace {

constexpr std::array deadly{SIGINT, SIGTERM, SIGHUP, SIGKILL};

struct Killed : WatchedProject {
  /// mayfly has one code path for old and new kernels, so all of these tests take the harder case.
  [[nodiscard]] std::vector<std::string> confined(const std::string& name,
                                                  const std::vector<std::string>& arguments) const {
    return on_old_kernel(WatchedProject::command(name, arguments));
  }

  /// Each signal, to mayfly and to its group, once `reached` holds. If the command `may_finish`
  /// before it, the status can be the command's.
  void check_each_signal(const std::vector<std::string>& words,
                         const std::function<bool()>& reached, bool may_finish = false) const {
    for (const int signal : deadly) {
      for (const int group : {1, -1}) {
        CAPTURE(signal);
        CAPTURE(group);
        Process run(launch(words));
        REQUIRE(eventually(reached));
        kill(group * run.pid(), signal);
        const ExitStatus status = run.wait();
        CHECK_MESSAGE((status.signal == signal || (may_finish && status.ok())), status.describe());
        check_nothing_is_left();
      }
    }
  }

  [[nodiscard]] pid_t postmaster() const {
    return std::stoi(read_file(run_directory() / "data/postmaster.pid"));
  }

  void wait_for_process(std::string_view title) const {
    REQUIRE(eventually([&] { return has_process(title); }));
  }
};

TEST_CASE_FIXTURE(Killed, "a signal during initdb leaves nothing") {
  use_own_cache();
  check_each_signal(confined("run", {"--no-cache", "--", "sleep", "600"}), [&] {
    return !run_directory().empty() && fs::exists(run_directory() / "data/base/1/1259");
  });
}

TEST_CASE_FIXTURE(Killed, "a signal during seeding leaves nothing, and no snapshot") {
  use_own_cache();
  write("slow.sql", "set application_name = slow; copy (select) to program 'sleep 600'");
  check_each_signal(confined("run", {"--fixture", "slow.sql", "--", "true"}),
                    [&] { return has_process("sleep 600"); });
  CHECK_FALSE(mayfly({"cache", "list"}).output.contains("slow.sql"));
}

TEST_CASE_FIXTURE(Killed, "a signal during packing, copying or teardown leaves nothing") {
  const fs::path cache = use_own_cache();
  write("big.sql",
        "create unlogged table big as select repeat('x', 900) from generate_series(1, 7e4)");
  const auto waiting = confined("run", {"--fixture=big.sql", "--", "sleep", "606"});
  REQUIRE(query("select 1") == "1");
  check_each_signal(waiting, [&] {
    return join(list_names(cache), " ").contains(".partial") || has_process("sleep 606");
  });

  REQUIRE(query("select count(*) from big", {"--fixture=big.sql"}) == "70000");
  check_each_signal(waiting, [&] {
    return !run_directory().empty() && fs::exists(run_directory() / "data/base/16384");
  });
  check_each_signal(
      confined("run", {"--fixture=big.sql", "--", "touch", "ended"}),
      [&] { return fs::remove(path() / "ended"); }, true);
}

TEST_CASE_FIXTURE(Killed, "a signal during the command leaves nothing, its children included") {
  const std::string script = R"(
      setsid sleep 602 & psql -c 'select count(*) from generate_series(1, 1e4) a, generate_series(1, 1e6) b' &
      exec sleep 601)";
  check_each_signal(confined("run", {"--", "sh", "-c", script}),
                    [&] { return has_process("sleep 601") && has_process("sleep 602"); });
}

TEST_CASE_FIXTURE(Killed, "the command gets each signal once, and may outlast it") {
  write("count.py", R"(
import signal, sys
wanted = {signal.SIGRTMIN, signal.SIGTERM, signal.SIGUSR1}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
while True:
    print("waiting", flush=True)
    number = signal.sigwait(wanted)
    print(signal.Signals(number).name, flush=True)
    if number == signal.SIGUSR1:
        sys.exit(7 if signal.SIGTERM not in signal.sigpending() else 8)
)");
  const Fd output = memory_file();
  Launch counted = launch(confined("run", {"--", "python3", "count.py"}));
  counted.output = output.get();
  Process run(counted);
  std::string expected = "waiting\n";
  for (const int group : {1, -1, -1, 1}) {
    REQUIRE(eventually([&] { return read_tail(output.get()).starts_with(expected); }));
    kill(group * run.pid(), SIGTERM);
    expected += "SIGTERM\nwaiting\n";
    // Time for mayfly to relay it: two signals of one kind that are pending together are one.
    wait_for({}, Seconds(0.2));
  }
  kill(run.pid(), SIGUSR1);
  CHECK(run.wait().code == 7);
  CHECK(read_tail(output.get()) == expected + "SIGUSR1\n");
}

/// A pseudo-terminal, as the person in front of it has it.
struct AtTerminal : Killed {
  AtTerminal() {
    REQUIRE(unlockpt(terminal.get()) == 0);
    environment["TERMINAL"] = ptsname(terminal.get());
    environment["PSQL_HISTORY"] = environment["PSQLRC"] = environment["HISTFILE"] = "/dev/null";
  }

  [[nodiscard]] Launch on_terminal(const std::vector<std::string>& words) const {
    return launch({"sh", "-c", "exec <$TERMINAL >$TERMINAL 2>&1 " + shell_join(words)});
  }

  void type(const std::string& text) const { write_all(terminal.get(), text); }

  void expect(std::string_view text) const {
    std::string screen;
    const bool shown = eventually([&] {
      for (char c = 0; !screen.ends_with(text) && read(terminal.get(), &c, 1) == 1;) screen += c;
      return screen.ends_with(text);
    });
    REQUIRE_MESSAGE(shown, screen);
  }

  Fd terminal{posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC)};
};

TEST_CASE_FIXTURE(AtTerminal, "Ctrl-C in psql cancels the query only") {
  Process run(on_terminal(confined("run", {})));
  expect("test=#");
  type("do $$begin raise info 'as%', 'leep'; perform pg_sleep(600); end$$;\n");
  expect("asleep");
  type("\003");
  expect("canceling statement");
  type("select 6000 + 42 as answer \\gset\n\\echo :answer\n");
  expect("6042");
  type("\\q\n");
  CHECK(run.wait().code == 0);
  check_nothing_is_left();
}

TEST_CASE_FIXTURE(AtTerminal, "psql in a background job stops the job, and fg resumes it") {
  Process bash(on_terminal({"bash", "--norc", "-ib"}));
  type(shell_join(confined("run", {"--", "psql"})) + " &\n");
  expect("Stopped");
  type("fg; exit\n");
  expect("test=#");
  type("\\q\n");
  CHECK(bash.wait().code == 0);
  check_nothing_is_left();
}

TEST_CASE_FIXTURE(AtTerminal, "Ctrl-C ends a shell's loop") {
  const std::string run = shell_join(confined("run", {"sh", "-c", "echo begun; exec sleep 600"}));
  Process loop(on_terminal({"bash", "-c", "for i in 1 2; do " + run + "; touch next; done"}));
  expect("begun");
  type("\003");
  REQUIRE(eventually([&] { return loop.poll() || fs::exists(path() / "next"); }));
  CHECK_FALSE(fs::exists(path() / "next"));
  check_nothing_is_left();
}

TEST_CASE_FIXTURE(Killed,
                  "on an old kernel too, the server gets none of the caller's descriptors") {
  const Outcome outcome =
      shell("exec 7>passed; " + shell_join(confined("run", {"psql", "-XAtc", R"sql(
          create temp table t (n text); copy t from program 'ls -l /proc/self/fd/'; table t)sql"})));
  CHECK_CONTAINS(outcome.output, "server.log");
  CHECK_FALSE(outcome.output.contains("passed"));
}

TEST_CASE_FIXTURE(Killed, "a child that still holds a connection is ended") {
  CHECK(run(confined("run", {"--", "sh", "-c", R"(
      (echo '\! touch connected'; exec sleep 600) | psql &
      until [ -e connected ]; do sleep 0.01; done)"}))
            .status == 0);
  check_nothing_is_left();
}

TEST_CASE_FIXTURE(Killed, "a daemon stays if the command exits, whatever its status") {
  std::string status = "0";
  SUBCASE("with 0") {}
  SUBCASE("with one that looks like a signal's") {
    status = "143";
  }
  SUBCASE("with 255") {
    status = "255";
  }
  CHECK(run(confined("run", {"--", "sh", "-c", R"(
      setsid sh -c 'touch detached; exec sleep 603' &
      until [ -e detached ]; do sleep 0.01; done; exit $0)",
                             status}))
            .status == std::stoi(status));
  wait_for_process("sleep 603");
  for (const auto& [pid, title] : processes()) kill(pid, SIGTERM);
  check_nothing_is_left();
}

TEST_CASE_FIXTURE(Killed, "the front cleans up after a killed worker") {
  CHECK(run(confined("run", {"--", "sh", "-c", "sleep 600 & kill -KILL $PPID; wait"})).status ==
        137);
  CHECK(list_names(tmpfs.path()).empty());
  check_nothing_is_left();
}

TEST_CASE_FIXTURE(Killed, "with every mayfly process killed, the next run sweeps up its own only") {
  Process doomed(launch(confined("run", {"--", "sleep", "604"})));
  wait_for_process("sleep 604");
  const fs::path dead = run_directory();
  const auto victims = processes();
  for (const int signal : {SIGSTOP, SIGKILL}) {
    for (const auto& [pid, title] : victims) {
      if (title.starts_with(mayfly_program().string())) kill(pid, signal);
    }
  }
  doomed.wait();
  REQUIRE(eventually([&] { return processes().empty(); }));
  REQUIRE(fs::exists(dead));

  // A stranger has the recorded id, and others' folders look like ours.
  Process stranger(launch({"sleep", "605"}));
  write_file(dead / "data/postmaster.pid", fmt::format("{}\n", stranger.pid()));
  const fs::path lookalike = tmpfs.write("mayfly-aaaaaaaaaaaa/precious", "");
  const fs::path linked = write("elsewhere/mayfly-bbbbbbbbbbbb.owned", "");
  fs::create_directory_symlink(linked.parent_path(), tmpfs.path() / "mayfly-bbbbbbbbbbbb");

  // The inner run sweeps while the outer one lives.
  const std::string inner = shell_join(confined("run", {"--", "true"}));
  CHECK(run(confined("run",
                     {"--storage=disk", "--", "sh", "-c", inner + " && psql -XAtc 'select 1'"}))
            .output == "1\n");
  CHECK_FALSE(fs::exists(dead));
  CHECK(fs::exists(lookalike));
  CHECK(fs::exists(linked));
  CHECK_FALSE(stranger.poll());
}

TEST_CASE_FIXTURE(Killed,
                  "with PostgreSQL killed as well, even in initdb, the next run sweeps up") {
  for (const char* stage : {"data/base/1/1259", "socket/.s.PGSQL.5432"}) {
    CAPTURE(stage);
    Process doomed(launch(confined("run", {"--no-cache", "--socket", "--", "sleep", "600"})));
    REQUIRE(eventually(
        [&] { return !run_directory().empty() && fs::exists(run_directory() / stage); }));
    for (const int signal : {SIGSTOP, SIGSTOP, SIGKILL}) {
      for (const auto& [pid, title] : processes()) kill(pid, signal);
    }
    REQUIRE(eventually([&] { return processes().empty(); }));
    CHECK(run(confined("run", {"true"})).status == 0);
    check_nothing_is_left();
  }
}

TEST_CASE_FIXTURE(Killed, "a signal during a benchmark leaves nothing") {
  check_each_signal(
      confined("bench", {"--transactions=10000000", "--clients=1", "--variants=tmpfs,disk"}),
      [&] { return has_process("postgres: postgres test 127.0.0.1"); });
}

TEST_CASE_FIXTURE(Killed, "a server that crashes is reported with its log") {
  const Outcome outcome = run(confined("run", {"--", "sh", "-c", R"(
      psql -c "copy (select) to program 'kill -SEGV \$PPID'"
      while pg_isready -q; do sleep 0.01; done)"}));
  CHECK(outcome.status == own_failure_status);
  CHECK_CONTAINS(outcome.errors, "was terminated by signal 11");
  check_nothing_is_left();
}

TEST_CASE_FIXTURE(Killed, "so is one that dies under a fixture") {
  write(
      "crash.sql",
      R"sql(\! kill -SEGV $(psql -XAtc "select pid from pg_stat_activity where backend_type = 'checkpointer'")
\! while pg_isready -q; do sleep 0.01; done
select 1;
)sql");
  CHECK_CONTAINS(refusal({"--fixture=crash.sql"}), "was terminated by signal 11");
}

TEST_CASE_FIXTURE(Killed, "a killed postmaster leaves no busy backend") {
  const Fd errors = memory_file();
  Launch busy = launch(confined("run", {"--", "sh", "-c", R"(
      psql -c "do 'begin loop end loop; end'" & until [ -e killed ]; do sleep 0.01; done)"}));
  busy.errors = errors.get();
  Process run(busy);
  REQUIRE(eventually([&] {
    const auto all = processes();
    return std::any_of(all.begin(), all.end(),
                       [](const auto& p) { return p.second.contains(") DO"); });
  }));
  kill(postmaster(), SIGKILL);
  write("killed", "");
  CHECK(run.wait().code == own_failure_status);
  CHECK_CONTAINS(read_tail(errors.get()), "killed by SIGKILL");
  check_nothing_is_left();
}

TEST_CASE_FIXTURE(Killed, "a signal at any moment leaves nothing") {
  const std::string lease = R"(curl -s --noproxy '*' -X POST "$MAYFLY_API/databases")";
  const std::array<std::vector<std::string>, 2> finite{
      confined("run", {"--", "sh", "-c", lease}),
      // psql itself would take SIGINT for a request to cancel, and exit with 1.
      confined("run", {"--gateway", "--", "sh", "-c",
                       "psql -X test__a -c 'select mayfly_reset()' & wait $!"})};
  const std::array<std::vector<std::string>, 2> endless{
      confined("run", {"--storage=disk", "--", "sleep", "600"}),
      confined("run", {"--storage=disk", "--gateway", "--", "sh", "-c",
                       "psql -X test__a -c 'select pg_sleep(600)' & exec sleep 600"})};
  std::array<double, 2> seconds{};
  for (size_t gateway = 0; gateway < 2; ++gateway) {
    REQUIRE(run(finite.at(gateway)).status == 0);
    const Stopwatch watch;
    REQUIRE(run(finite.at(gateway)).status == 0);
    seconds.at(gateway) = watch.seconds();
  }
  std::uniform_real_distribution<double> share(0, 1.1);
  std::mt19937 random(7);
  const auto runs = inherited_variable("MAYFLY_RUNS");
  double slowest = 0;
  for (size_t left = std::stoul(runs.value_or("60")); left > 0; --left) {
    // One that never ends shows that no signal is lost; the other reaches the teardown.
    const bool is_endless = random() % 2 == 0;
    const size_t gateway = left % 2;
    const int signal = deadly.at(random() % deadly.size());
    const Fd errors = memory_file();
    Launch started = launch((is_endless ? endless : finite).at(gateway));
    started.errors = errors.get();
    Process run(started);
    wait_for({}, Seconds(share(random) * seconds.at(gateway)));
    const Stopwatch since_signal;
    kill(random() % 2 == 0 ? run.pid() : -run.pid(), signal);
    REQUIRE(eventually([&] { return run.poll().has_value(); }));
    const int status = run.wait().code;
    CHECK_MESSAGE((status == 128 + signal || (!is_endless && status == 0)), status,
                  " after signal ", signal, ": ", read_tail(errors.get()));
    check_nothing_is_left();
    slowest = std::max(slowest, since_signal.seconds());
  }
  if (runs) MESSAGE("the longest time from a signal until nothing was left: ", slowest, " s");
}

}  // namespace
}  // namespace mayfly::testing
