#include <fcntl.h>

#include "cli/commands.hpp"
#include "cli/config.hpp"
#include "cli/console.hpp"
#include "os/stopwatch.hpp"
#include "os/text.hpp"

namespace mayfly {
namespace {

std::string format_age(std::chrono::system_clock::time_point then) {
  const auto seconds = static_cast<long>(Seconds(std::chrono::system_clock::now() - then).count());
  if (seconds < 120) return fmt::format("{} s", std::max(0L, seconds));
  if (seconds < 7200) return fmt::format("{} min", seconds / 60);
  if (seconds < 172800) return fmt::format("{} h", seconds / 3600);
  return fmt::format("{} days", seconds / 86400);
}

std::string made_from(const Cache::Entry& entry) {
  try {
    return Snapshot(open_file(entry.path, O_RDONLY)).note("made from");
  } catch (const Error& error) {
    return fmt::format("unusable: {}", error.what());
  }
}

std::string total_of(const std::vector<Cache::Entry>& entries) {
  std::uint64_t bytes = 0;
  for (const auto& entry : entries) bytes += entry.bytes;
  return fmt::format("{} snapshot{}, {}", entries.size(), entries.size() == 1 ? "" : "s",
                     format_bytes(bytes));
}

void list(const CacheOptions& options) {
  const auto entries = Cache(options).entries();
  constexpr const char* row = "{:<12}  {:>7}  {:>9}  {}\n";
  std::string text =
      entries.empty() ? "" : fmt::format(row, "KEY", "SIZE", "LAST USED", "MADE FROM");
  for (const auto& entry : entries) {
    text += fmt::format(row, entry.key.substr(0, 12), format_bytes(entry.bytes),
                        format_age(entry.used), made_from(entry));
  }
  print_result(text + fmt::format("{} of at most {}, in {}\n", total_of(entries),
                                  format_bytes(options.limit), options.folder.string()));
}

int manage_cache(const CacheOptions& options, const std::vector<std::string>& words) {
  if (options.folder.empty()) throw Error("there is no cache folder; name one with --cache-dir");
  const std::string action = words.empty() ? "list" : join(words, " ");
  if (action == "list") {
    list(options);
  } else if (action == "prune" || action == "clear") {
    const Cache cache(options);
    print_result(
        fmt::format("removed {}\n", total_of(action == "prune" ? cache.prune() : cache.clear())));
  } else {
    throw Error("unknown action {}; use list, prune or clear", shell_quote(action));
  }
  return 0;
}

}  // namespace

std::vector<Command> snapshot_subcommands() {
  const ConfigFlags flags;
  return {{.name = "cache",
           .operands = "[list|prune|clear]",
           .summary = "List the snapshots, prune them to the limit, or delete them all",
           .options = flags.options({"cache-dir", "cache-limit"}),
           .run = [flags](const auto& words) {
             return manage_cache(flags.resolve().sandbox.cache, words);
           }}};
}

}  // namespace mayfly
