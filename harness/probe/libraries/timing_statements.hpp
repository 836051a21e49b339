#pragma once

#include <algorithm>

#include "probe/libraries/timing_tallies.hpp"
#include "probe/libraries/timing_text.hpp"

// Part of the timing library: finds a statement's entry in the shared table.

namespace mayfly::probe {

/// Statements that agree in this many bytes count as one.
constexpr size_t longest_statement = 4096;

/// Never 0.
inline std::uint64_t hash_text(std::string_view text) {
  std::uint64_t hash = text.size();
  while (!text.empty()) {
    std::uint64_t word = 0;
    const size_t taken = std::min(text.size(), sizeof word);
    std::memcpy(&word, text.data(), taken);
    text.remove_prefix(taken);
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 32;
  }
  return hash | 1ULL << 63;
}

/// What a session remembers of a statement.
struct Statement {
  std::uint64_t hash = 0;  ///< 0 for one that has no entry.
  std::uint16_t entry = 0;
  std::uint16_t length = 0;
  bool is_own = false;
  bool says_truncate = false;

  /// Null if its entry has gone to another statement.
  [[nodiscard]] Tally* find(Tallies& tallies) const {
    StatementTally& found = tallies.statements[entry];
    return hash != 0 && found.hash == hash ? &found.tally : nullptr;
  }
};

/// Of the few entries that a hash may have, takes the statement's own or a free one. Failing that
/// it takes the one with the least time, so that the table keeps the statements that matter.
inline size_t claim_entry(Tallies& tallies, std::uint64_t hash, std::string_view text) {
  constexpr size_t choices = 16;
  auto& table = tallies.statements;
  const size_t first = hash % (table.size() / choices) * choices;
  size_t chosen = first;
  std::uint64_t holder = 0;
  for (size_t i = first; i < first + choices; ++i) {
    holder = table[i].hash;
    if (holder == 0 && table[i].hash.compare_exchange_strong(holder, hash)) {
      chosen = i;
      break;
    }
    if (holder == hash) return i;
    if (table[i].tally.time < table[chosen].tally.time) chosen = i;
  }
  StatementTally& entry = table[chosen];
  if (holder != 0) {
    entry.hash = hash;
    entry.tally.time = entry.tally.count = 0;
    ++tallies.dropped_statements;
  }
  const size_t kept = std::min(text.size(), entry.text.size() - 1);
  std::memcpy(entry.text.data(), text.data(), kept);
  entry.text[kept] = '\0';
  return chosen;
}

inline bool mentions_truncate(std::string_view text) {
  constexpr std::string_view word = "truncate";
  for (; text.size() >= word.size(); text.remove_prefix(1)) {
    const auto is_alike = [](char lower, char any) { return lower == (any | 0x20); };
    if (std::equal(word.begin(), word.end(), text.begin(), is_alike)) return true;
  }
  return false;
}

/// A session's prepared statements, by name. With too many, some are forgotten.
class PreparedStatements {
 public:
  const Statement& set(std::string_view name, const Statement& statement) {
    const std::uint64_t hash = hash_text(name);
    return (place_of(hash) = {hash, statement}).statement;
  }

  Statement get(std::string_view name) {
    const std::uint64_t hash = hash_text(name);
    const Entry& entry = place_of(hash);
    return entry.name == hash ? entry.statement : Statement();
  }

 private:
  struct Entry {
    std::uint64_t name = 0;
    Statement statement;
  };

  Entry& place_of(std::uint64_t name) {
    constexpr size_t choices = 8;
    for (size_t i = 0; i < choices; ++i) {
      Entry& entry = entries_[(name + i) % entries_.size()];
      if (entry.name == name || entry.name == 0) return entry;
    }
    return entries_[name % entries_.size()];
  }

  std::array<Entry, 4096> entries_{};
};

}  // namespace mayfly::probe
