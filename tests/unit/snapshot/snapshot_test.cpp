#include <fcntl.h>

#include <random>

#include "os/change_log.hpp"
#include "pool/slot.hpp"
#include "snapshot/packing.hpp"
#include "support/project.hpp"

namespace mayfly::testing {
namespace {

using Tree = std::map<std::string, std::string>;

/// Runs of zeros, of one letter and of noise, with lengths around the chunk size.
std::string random_content(std::mt19937& random) {
  std::string content;
  for (auto runs = random() % 4; runs > 0; --runs) {
    const size_t length = random() % 2 == 0 ? snapshot::Snapshot::chunk_size : random() % 9000;
    content.append(length, "\0ab"[random() % 3]);
    if (random() % 3 == 0) content += std::to_string(random());
  }
  return content;
}

Tree read_tree(const fs::path& folder) {
  Tree tree;
  for (const auto& name : list_names(folder)) tree[name] = read_file(folder / name);
  return tree;
}

struct Packed : TempFolder {
  explicit Packed(std::mt19937& random) {
    for (int i = 0; i < 12; ++i) write(fmt::format("data/db/{}", i), random_content(random));
    write("data/db2/other", "not of db");
    file = memory_file();
    snapshot = snapshot::Packing(path() / "data", {.provenance = {.summary = "a summary"}},
                                 Fd(dup(file.get())))
                   .finish();
  }

  void refresh(const snapshot::Snapshot& from) const {
    pool::refresh_slot(path() / "slot", {&from, "db/", std::nullopt}, false);
  }

  [[nodiscard]] bool slot_is_right() const {
    return read_tree(path() / "slot") == read_tree(path() / "data/db");
  }

  Fd file;
  std::optional<snapshot::Snapshot> snapshot;
};

void tamper(const fs::path& file, std::mt19937& random) {
  const Fd opened = open_file(file, O_WRONLY | O_CREAT);
  switch (random() % 5) {
    case 0:
      fs::remove(file);
      break;
    case 1:
      fs::resize_file(file, random() % 300000);
      break;
    case 2:
      write_at(opened.get(), "changed", random() % (fs::file_size(file) + 1));
      break;
    case 3:
      write_file(file, std::string(fs::file_size(file), 'x'));
      break;
    default:
      write_file(file.string() + "_fsm", "new");
  }
}

TEST_CASE("a slot equals the snapshot again after any change to its files") {
  std::mt19937 random(1);
  for (int round = 0; round < 8; ++round) {
    const Packed packed(random);
    CHECK(packed.snapshot->manifest().provenance.summary == "a summary");
    for (int cycle = 0; cycle < 8; ++cycle) {
      packed.refresh(*packed.snapshot);
      REQUIRE(packed.slot_is_right());
      for (int i = 0; i < 4; ++i)
        tamper(packed.path() / "slot" / std::to_string(random() % 14), random);
    }
  }
}

TEST_CASE("the same holds when only the files in the change log are refreshed") {
  std::mt19937 random(3);
  const Packed packed(random);
  const fs::path slot = packed.path() / "slot";
  packed.refresh(*packed.snapshot);
  ChangeLog log;
  for (int cycle = 0; cycle < 60; ++cycle) {
    log.begin(slot);
    for (int i = 0; i < 4; ++i) tamper(slot / std::to_string(random() % 14), random);
    std::error_code absent;
    if (cycle % 5 == 0) fs::rename(slot / "1", slot / "10", absent);
    const auto changed = log.end(slot);
    if (!changed) return say_skipped("inotify is not available");
    CHECK(changed->size() <= 10);
    pool::refresh_slot(slot, {&*packed.snapshot, "db/", std::nullopt}, *changed);
    REQUIRE(packed.slot_is_right());
  }
}

TEST_CASE("a change log that has lost events says so, for every folder") {
  const TempFolder busy("/dev/shm");
  const TempFolder other;
  ChangeLog log;
  log.begin(busy.path());
  log.begin(other.path());
  const auto limit = std::stol(read_file("/proc/sys/fs/inotify/max_queued_events"));
  for (long i = 0; i <= limit; ++i) write_file(busy.path() / std::to_string(i % 2), "x");
  other.write("lost", "");
  CHECK_FALSE(log.end(busy.path()));
  CHECK_FALSE(log.end(other.path()));
}

TEST_CASE("no changed byte or lost end of a snapshot goes unnoticed") {
  std::mt19937 random(2);
  const Packed packed(random);
  const std::string whole = read_tail(packed.file.get());
  for (int round = 0; round < 300; ++round) {
    std::string damaged = whole;
    // The manifest is at the end, and small.
    const size_t at = whole.size() - 1 - random() % (round % 2 == 0 ? whole.size() : 1000);
    if (round % 3 == 0) {
      damaged.resize(at);
    } else {
      damaged[at] = static_cast<char>(damaged[at] ^ (1 << random() % 8));
    }
    const auto read_all = [&] {
      const snapshot::Snapshot opened(memory_file(damaged));
      for (const auto& file : opened.files()) opened.write_copies(file, {});
    };
    REQUIRE_THROWS_AS(read_all(), snapshot::DamagedSnapshot);
  }
}

}  // namespace
}  // namespace mayfly::testing
