#include "snapshot/cache.hpp"

#include "base/layout.hpp"
#include "base/strings.hpp"
#include "cli/commands/all.hpp"
#include "cli/config/config.hpp"
#include "cli/output/console.hpp"

namespace mayfly::cli {
namespace {

std::string format_age(std::chrono::system_clock::time_point then) {
  const auto seconds = static_cast<long>(Seconds(std::chrono::system_clock::now() - then).count());
  if (seconds < 120) return fmt::format("{} s", std::max(0L, seconds));
  if (seconds < 7200) return fmt::format("{} min", seconds / 60);
  if (seconds < 172800) return fmt::format("{} h", seconds / 3600);
  return fmt::format("{} days", seconds / 86400);
}

std::string total_of(const std::vector<snapshot::Cache::Entry>& entries) {
  std::uint64_t bytes = 0;
  for (const auto& entry : entries) bytes += entry.bytes;
  return fmt::format("{} snapshot{}, {}", entries.size(), entries.size() == 1 ? "" : "s",
                     format_bytes(bytes));
}

void list_snapshots(const snapshot::CacheOptions& options) {
  const auto entries = snapshot::Cache(options).entries();
  TextRows rows{{"KEY", "SIZE", "AGE", "LAST USED", "MADE FROM"}};
  for (const auto& entry : entries) {
    const auto manifest = snapshot::Cache::manifest_of(entry);
    const snapshot::Provenance* origin = manifest ? &manifest->provenance : nullptr;
    rows.push_back({entry.key.substr(0, 12), format_bytes(entry.bytes),
                    origin != nullptr ? format_age(origin->made_at) : "-", format_age(entry.used),
                    origin != nullptr
                        ? origin->summary + (origin->clock ? " [may hold the time]" : "")
                        : "damaged, or of another version"});
  }
  const std::string text = entries.empty() ? "" : align_columns(rows);
  print_result(text + fmt::format("{} of at most {}, in {}\n", total_of(entries),
                                  format_bytes(options.limit), options.folder.string()));
}

int manage_cache(const snapshot::CacheOptions& options, const std::vector<std::string>& words) {
  if (options.folder.empty()) throw Error("there is no cache folder; name one with --cache-dir");
  const std::string action = words.empty() ? "list" : join(words, " ");
  if (action == "list") {
    list_snapshots(options);
  } else if (action == "prune" || action == "clear") {
    const snapshot::Cache cache(options);
    print_result(
        fmt::format("removed {}\n", total_of(action == "prune" ? cache.prune() : cache.clear())));
  } else {
    throw Error("unknown action {}; use list, prune or clear", shell_quote(action));
  }
  return 0;
}

}  // namespace

Command cache_subcommand() {
  const ConfigFlags flags;
  return {.name = "cache",
          .operands = "[list|prune|clear]",
          .summary = "List the snapshots, prune them to the limit, or delete them all",
          .options = flags.options({"cache-dir", "cache-limit"}),
          .run = [flags](const auto& words) {
            return manage_cache(flags.resolve().sandbox.run.cache, words);
          }};
}

}  // namespace mayfly::cli
