#pragma once

#include <time.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

// The memory that every process of a timed server adds to, and that mayfly reads. It starts as
// zeros, and its size does not depend on what the server does.

namespace mayfly::probe {

/// Holds the number of the descriptor through which the server maps the Tallies.
constexpr const char* tallies_variable = "MAYFLY_TIMING_FD";

/// The application_name of the sessions that mayfly opens for its own work.
constexpr std::string_view own_application = "mayfly";

/// Starts a statement that mayfly runs in a session of the tests. As the first of two `user`
/// parameters in a start-up packet, of which PostgreSQL takes the last, it marks a connection that
/// mayfly opens again on a client's behalf.
constexpr std::string_view own_mark = "/* mayfly */";

using Nanoseconds = std::uint64_t;
using Counter = std::atomic<std::uint64_t>;

inline Nanoseconds monotonic_now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<Nanoseconds>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
}

/// The time during which at least one process was inside some activity.
///
/// One word holds the number of processes inside, and above it the sum of the times at which the
/// last one left less the times at which the first one entered. So no process ever waits for
/// another, and the word can be read at any moment. The sum wraps after 13 days.
class BusyTime {
 public:
  void enter(Nanoseconds now) {
    auto word = word_.load();
    while (!word_.compare_exchange_weak(word, word + 1 - (inside(word) == 0 ? now << bits : 0))) {
    }
  }

  /// `now` must have been read since the process entered.
  void leave(Nanoseconds now) {
    auto word = word_.load();
    while (!word_.compare_exchange_weak(word, word - 1 + (inside(word) == 1 ? now << bits : 0))) {
      // Another process came or went meanwhile, and may have stayed past the earlier reading.
      now = monotonic_now();
    }
  }

  [[nodiscard]] Nanoseconds total() const {
    const auto word = word_.load();
    return (word + (inside(word) > 0 ? monotonic_now() << bits : 0)) >> bits;
  }

 private:
  static constexpr int bits = 14;
  static std::uint64_t inside(std::uint64_t word) { return word & ((1 << bits) - 1); }

  Counter word_;
};

struct Tally {
  Counter time;
  Counter count;
};

/// What a session spends time on. Where statements arrive together, the last kind among them, up to
/// create_database, gets their time.
enum class Work : std::uint8_t {
  commit,
  query,
  truncate,
  ddl,
  create_database,
  connect,
  encrypted,  ///< Whatever a session under TLS does. Its count is of sessions.
  own,        ///< mayfly's, not the tests'.
};
constexpr size_t work_kinds = 8;

/// The statements that are alike but for their constants.
struct StatementTally {
  Counter hash;  ///< 0 while the entry is free.
  Tally tally;
  std::array<char, 232> text;  ///< Its start, ended by a NUL.
};

struct Tallies {
  std::atomic<bool> watch_sessions;  ///< Set by mayfly; file calls are always timed.
  std::atomic<bool> attached;        ///< Set by the postmaster.

  alignas(64) BusyTime in_files;
  Counter file_time;
  Counter sync_time;       ///< The part of file_time that waits for the device.
  Counter wal_write_time;  ///< The part that writes the log without waiting for it.

  alignas(64) BusyTime in_sessions;
  std::array<Tally, work_kinds> work;
  Counter ddl_pauses;  ///< The time between DDL statements that follow each other closely.
  Counter dropped_statements;

  alignas(64) std::array<StatementTally, 8192> statements;
};

}  // namespace mayfly::probe
