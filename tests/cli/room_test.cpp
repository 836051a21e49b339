#include <fcntl.h>

#include "snapshot/snapshot.hpp"
#include "support/traces.hpp"

namespace mayfly::testing {
namespace {

const std::string fill =
    "create table filler as select repeat('x', 500) from generate_series(1, 3e5)";

struct Cramped : WatchedProject {
  /// Runs `words` with a tmpfs of `size` on `folder`, in a mount namespace of its own, and then
  /// lists what is left there on standard output. Nothing if this system does not allow that.
  [[nodiscard]] std::optional<Outcome> with_tmpfs(const fs::path& folder, const std::string& size,
                                                  const std::vector<std::string>& words) const {
    const bool is_root = geteuid() == 0;
    const std::string enter = is_root ? "unshare -m" : "unshare -Urm";
    const std::string leave = is_root ? "" : "unshare -U --map-user=1000 --map-group=1000";
    const std::string mount =
        fmt::format("mount -t tmpfs -o size={} none {}", size, folder.string());
    if (shell(fmt::format("{} sh -c '{} && {} true'", enter, mount, leave)).status != 0) {
      say_skipped("cannot mount a tmpfs here");
      return std::nullopt;
    }
    const std::string script = fmt::format("{} && {} {}; status=$?; ls {}; exit $status", mount,
                                           leave, shell_join(words), folder.string());
    return shell(enter + " sh -c " + shell_quote(script));
  }

  [[nodiscard]] fs::path seeded_snapshot() const {
    const fs::path cache = environment.at("MAYFLY_CACHE_DIR");
    std::vector<fs::path> snapshots;
    for (const auto& name : list_names(cache)) {
      if (name.ends_with(".snapshot")) snapshots.push_back(cache / name);
    }
    return *std::max_element(snapshots.begin(), snapshots.end(), [](const auto& a, const auto& b) {
      return fs::file_size(a) < fs::file_size(b);
    });
  }
};

TEST_CASE_FIXTURE(Cramped, "auto passes over a 64 MB tmpfs with one line, and tmpfs can use it") {
  const auto automatic =
      with_tmpfs(tmpfs.path(), "64m", command("run", {"--json=r.json", "psql", "-Xc", ""}));
  if (!automatic) return;
  CHECK(json("r.json", "/storage") == "disk");
  CHECK_CONTAINS(automatic->errors, "64 MB free");
  CHECK(split(trim(automatic->errors), '\n').size() == 1);
  const auto asked = command("run", {"--storage=tmpfs", "--", "psql", "-XAtc", "select 1"});
  CHECK(with_tmpfs(tmpfs.path(), "64m", asked)->output == "1\n");
}

TEST_CASE_FIXTURE(Cramped, "too little room is refused before the copy") {
  const auto outcome = with_tmpfs(tmpfs.path(), "16m", command("run", {"--storage=tmpfs", "true"}));
  if (!outcome) return;
  CHECK(outcome->status == own_failure_status);
  CHECK_CONTAINS(outcome->errors, "16 MB free");
  CHECK_CONTAINS(outcome->errors, "--storage disk");
}

TEST_CASE_FIXTURE(Cramped, "a storage is never called what it is not") {
  CHECK_CONTAINS(refusal({"--storage=disk", "--disk-dir", tmpfs.path()}), "is tmpfs");
  CHECK_CONTAINS(refusal({"--storage=tmpfs", "--tmpfs-dir", disk.path()}), "no usable tmpfs");
  CHECK_CONTAINS(refusal({"--storage=tmpfs", "--tmpfs-dir", "absent"}), "absent: No such file");
  environment["TMPDIR"] = tmpfs.path();
  CHECK(query("select 1", {"--storage=disk", "--json=r.json"}) == "1");
  CHECK(json("r.json", "/filesystem") != "tmpfs");
}

// PostgreSQL's pages are two of the tmpfs's. So of two sizes that are 4 kB apart, one fails a write
// whole and the other halfway, and PostgreSQL words the two differently.

TEST_CASE_FIXTURE(Cramped, "a tmpfs that fills during the command is named, and emptied") {
  REQUIRE(query("select 1") == "1");
  for (const char* size : {"65536k", "65540k"}) {
    const auto outcome =
        with_tmpfs(tmpfs.path(), size, command("run", {"--storage=tmpfs", "psql", "-c", fill}));
    if (!outcome) return;
    CHECK(outcome->status != 0);
    CHECK_CONTAINS(outcome->errors, "is full; enlarge it");
    CHECK(outcome->output == "");
    check_nothing_is_left();
  }
}

TEST_CASE_FIXTURE(Cramped, "auto moves to disk when the fixtures fill the tmpfs") {
  write("big.sql", fill);
  for (const char* size : {"112640k", "112644k"}) {
    const auto outcome = with_tmpfs(tmpfs.path(), size,
                                    command("run", {"--no-cache", "--fixture=big.sql", "psql",
                                                    "-XAtc", "select count(*) from filler"}));
    if (!outcome) return;
    CHECK_MESSAGE(outcome->output == "300000\n", outcome->errors);
    CHECK_CONTAINS(outcome->errors, "using disk");
  }
}

TEST_CASE_FIXTURE(Cramped, "a full storage is known by its SQLSTATE, whatever the words") {
  const auto failure = [&](const std::string& state) {
    return mayfly({"run", "psql", "-c",
                   fmt::format("do $$begin raise 'voll' using errcode = '{}'; end$$", state)});
  };
  CHECK_CONTAINS(failure("disk_full").errors, "is full; ");
  CHECK_FALSE(failure("out_of_memory").errors.contains("is full; "));
}

TEST_CASE_FIXTURE(Cramped,
                  "a storage is full even if the log cannot say so, unless it has no size") {
  const std::string script =
      fmt::format("head -c 70M /dev/zero >{}/filler; false", tmpfs.path().string());
  for (const std::string size : {"64m", "0"}) {
    const auto outcome =
        with_tmpfs(tmpfs.path(), size, command("run", {"--storage=tmpfs", "sh", "-c", script}));
    if (!outcome) return;
    CHECK(outcome->status != 0);
    CHECK_MESSAGE(outcome->errors.contains("is full; enlarge it") == (size != "0"),
                  outcome->errors);
  }
}

TEST_CASE_FIXTURE(Cramped, "a full cache disk costs a line, not the run") {
  fs::create_directory(use_own_cache());
  write("seed.sql", "create table t as select md5(n::text) from generate_series(1, 5e5) n");
  const auto count = command("run", {"--fixture=seed.sql", "mayfly", "exec", "--fresh", "psql",
                                     "-XAtc", "select count(*) from t"});
  // The second size takes initdb's snapshot, and fills when the server has started.
  for (const char* size : {"1m", "24m"}) {
    const auto outcome = with_tmpfs(path() / "cache", size, count);
    if (!outcome) return;
    CHECK_MESSAGE(outcome->output.starts_with("500000\n"), outcome->errors);
    CHECK_FALSE(outcome->output.contains(".partial"));
    CHECK_CONTAINS(outcome->errors, "No space left");
  }
}

TEST_CASE_FIXTURE(Cramped,
                  "a suite that never gives databases back is told before the room is gone") {
  const auto outcome = with_tmpfs(tmpfs.path(), "128m", command("run", {"--", "sh", "-c", R"(
      while curl -s --noproxy '*' --fail-with-body -X POST $MAYFLY_API/databases >answer; do :; done
      psql -XAtqc 'create table t as select generate_series(1, 1e5); select count(*) from t')"}));
  if (!outcome) return;
  CHECK_CONTAINS(json("answer", "/error"), "Give each back");
  CHECK(outcome->output == "100000\n");
}

TEST_CASE_FIXTURE(Cramped, "a memory limit below the tmpfs's size counts as its room") {
  std::string own;
  for (const auto& line : split(read_file("/proc/self/cgroup"), '\n')) {
    if (line.contains(":memory:")) own = "/sys/fs/cgroup/memory" + line.substr(line.find('/'));
    if (line.starts_with("0::") && own.empty()) own = "/sys/fs/cgroup" + line.substr(3);
  }
  REQUIRE(query("select 1") == "1");
  environment["GROUP"] = own + "/" + path().filename().string();
  const Outcome outcome = shell(R"(
      mkdir "$GROUP" || exit 77; trap 'rmdir "$GROUP"' EXIT
      for limit in "$GROUP"/memory.{limit_in_bytes,max}; do [ -e "$limit" ] && break; done
      echo 80M >"$limit" || exit 77
      (echo $BASHPID >"$GROUP/cgroup.procs" || exit 77; exec mayfly run --json=r.json -- true))");
  if (outcome.status == 77) return say_skipped("cannot make a memory cgroup here");
  CHECK(json("r.json", "/storage") == "disk");
  CHECK_CONTAINS(outcome.errors, "free in memory");
}

TEST_CASE_FIXTURE(Cramped,
                  "any limit on open files gives a run or a clear error, and spares others") {
  REQUIRE(query("select 1") == "1");
  // In a PID namespace of its own, a signal that goes astray reaches only the bystander.
  const std::string apart =
      geteuid() == 0 ? "unshare -pf --mount-proc"
                     : "unshare -Urpf --mount-proc unshare -U --map-user=1000 --map-group=1000";
  if (shell(apart + " true").status != 0) return say_skipped("cannot make a PID namespace here");
  for (const int limit : {6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 40, 128}) {
    CAPTURE(limit);
    const std::string script = fmt::format(
        "sleep 600 & (ulimit -n {}; exec {}); status=$?; kill $!; wait $!; echo $?; exit $status",
        limit, shell_join(command("run", {"true"})));
    const Outcome outcome = shell(apart + " bash -c " + shell_quote(script));
    CHECK(outcome.output == "143\n");
    CHECK(outcome.status == (limit < 128 ? own_failure_status : 0));
    if (limit < 128) CHECK_CONTAINS(outcome.errors, "ulimit -n");
    check_nothing_is_left();
  }
}

TEST_CASE_FIXTURE(Cramped, "a truncated or damaged snapshot is rebuilt") {
  use_own_cache();
  write("seed.sql", "create table t as select md5(n::text) from generate_series(1, 5e4) n");
  const std::vector<std::string> options{"--fixture=seed.sql", "--json=r.json"};
  const std::string sql = "select md5(string_agg(md5, '' order by md5)) from t";
  const std::string whole = query(sql, options);
  const std::vector<std::function<void(const fs::path&)>> damages{
      [](const fs::path& file) { fs::resize_file(file, 0); },
      [](const fs::path& file) { fs::resize_file(file, fs::file_size(file) / 2); },
      [](const fs::path& file) { write_at(open_file(file, O_WRONLY).get(), "other", 2); },
      [](const fs::path& file) {
        write_at(open_file(file, O_WRONLY).get(), "rot", fs::file_size(file) / 2);
      }};
  for (const auto& damage : damages) {
    damage(seeded_snapshot());
    for (const char* cache : {"miss", "hit"}) {
      CHECK(query(sql, options) == whole);
      CHECK(json("r.json", "/cache") == cache);
    }
  }

  // Without --json the command starts first, and this file is restored while it runs.
  const Fd file = open_file(seeded_snapshot(), O_RDWR);
  const snapshot::Snapshot whole_one(open_file(seeded_snapshot(), O_RDONLY));
  write_at(file.get(), "rot", whole_one.files_under("global/pg_internal.init")[0].chunks[0].offset);
  CHECK(query(sql, {"--fixture=seed.sql"}) == whole);
}

}  // namespace
}  // namespace mayfly::testing
