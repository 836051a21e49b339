#include "bench/pgbench_output.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "base/strings.hpp"

namespace mayfly::bench {
namespace {

[[noreturn]] void not_understood(std::string_view missing, std::string_view output) {
  throw Error("cannot read {} in pgbench's output; mayfly knows pgbench 13 to 18 (see --pg):\n{}",
              missing, last_lines(output, 30));
}

/// Removes the first word from `text` and returns it.
std::string_view take_word(std::string_view& text) {
  text = trim(text);
  const std::string_view word = text.substr(0, text.find(' '));
  text.remove_prefix(word.size());
  return word;
}

/// What follows `label` on each line that starts with it.
std::vector<std::string> values_of(std::string_view output, std::string_view label) {
  std::vector<std::string> values;
  for (const auto& line : split(output, '\n')) {
    if (line.starts_with(label)) values.push_back(line.substr(label.size()));
  }
  return values;
}

}  // namespace

PgbenchSummary parse_pgbench_summary(std::string_view output) {
  const auto processed = values_of(output, "number of transactions actually processed: ");
  const auto counts = split(processed.empty() ? "" : processed.back(), '/');
  const auto done = parse_number<std::uint64_t>(counts.front());
  const auto asked = parse_number<std::uint64_t>(counts.back());
  if (counts.size() != 2 || !done || !asked || *asked == 0) {
    not_understood("the number of transactions", output);
  }
  if (*done != *asked) {
    throw Error(
        "only {} of pgbench's {} transactions succeeded, so the trial cannot be timed; look for "
        "deadlocks and serialization failures",
        *done, *asked);
  }
  for (const auto& value : values_of(output, "tps = ")) {
    std::string_view rest = value;
    const double tps = parse_number<double>(take_word(rest)).value_or(0);
    const bool without_connecting = rest == " (without initial connection time)" ||
                                    rest == " (excluding connections establishing)";
    if (without_connecting && tps > 0 && std::isfinite(tps)) return {*done, tps};
  }
  not_understood("the tps", output);
}

std::vector<results::StatementTime> parse_pgbench_statements(std::string_view output) {
  const size_t start = output.rfind("\nstatement latencies in milliseconds");
  if (start == std::string_view::npos) not_understood("the statement latencies", output);
  const auto lines = split(trim(output.substr(start)), '\n');
  const bool has_failures = lines.front().ends_with(" and failures:");
  if (lines.size() < 2 || (!has_failures && !lines.front().ends_with("milliseconds:"))) {
    not_understood("the statement latencies", output);
  }
  std::vector<results::StatementTime> statements;
  for (size_t i = 1; i < lines.size(); ++i) {
    std::string_view rest = lines[i];
    const auto milliseconds = parse_number<double>(take_word(rest));
    if (!milliseconds || !std::isfinite(*milliseconds) ||
        (has_failures && !parse_number<std::uint64_t>(take_word(rest)))) {
      not_understood("a statement's latency", output);
    }
    const std::string text(trim(rest));
    if (!text.starts_with("\\set ")) statements.push_back({text, *milliseconds});
  }
  return statements;
}

void read_pgbench_log(std::istream& log, std::vector<std::uint64_t>& microseconds) {
  std::map<std::uint64_t, std::uint64_t> last_ends;
  for (std::string line; std::getline(log, line);) {
    const auto fields = split(line, ' ');
    const auto field = [&](size_t index) {
      const auto number = parse_number<std::uint64_t>(index < fields.size() ? fields[index] : "");
      if (!number) not_understood("a transaction's latency", line);
      return *number;
    };
    const std::uint64_t end = field(4) * 1'000'000 + field(5);
    const std::uint64_t last_end = std::exchange(last_ends[field(0)], end);
    if (field(2) != 0) {
      microseconds.push_back(field(2));
    } else if (last_end != 0 && end > last_end) {
      microseconds.push_back(end - last_end);
    }
  }
}

std::optional<results::Latency> percentiles(std::vector<std::uint64_t> microseconds) {
  if (microseconds.empty()) return std::nullopt;
  std::ranges::sort(microseconds);
  const auto at = [&](size_t percent) {
    return static_cast<double>(microseconds[(microseconds.size() * percent - 1) / 100]) / 1000;
  };
  return results::Latency{at(50), at(95), at(99)};
}

}  // namespace mayfly::bench
