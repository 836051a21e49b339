#include "sandbox/storage.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "os/environment.hpp"
#include "sandbox/run_directory.hpp"

namespace mayfly::sandbox {
namespace {

/// Room beyond the snapshot. `auto` wants more before it takes a tmpfs, so that it passes over
/// Docker's 64 MB /dev/shm, which most suites would fill.
constexpr std::uint64_t least_growth = 16 << 20;
constexpr std::uint64_t ample_growth = 64 << 20;

const fs::path& named_folder(const StorageOptions& options, Storage storage) {
  return storage == Storage::tmpfs ? options.tmpfs_folder : options.disk_folder;
}

std::optional<Place> search(const StorageOptions& options, Storage storage, std::uint64_t bytes,
                            std::vector<std::string>& lacks) {
  const bool named = !named_folder(options, storage).empty();
  for (const auto& folder : candidate_folders(options, storage)) {
    std::error_code error;
    const fs::path real = fs::canonical(folder, error);
    if (error || access((real / ".").c_str(), W_OK | X_OK) != 0) {
      const std::string reason = error ? error.message() : std::generic_category().message(errno);
      if (named || !error) lacks.push_back(fmt::format("{}: {}", folder.string(), reason));
      continue;
    }
    sweep_run_directories(real);
    const FileSystem found = file_system_of(real);
    if (found.in_memory != (storage == Storage::tmpfs)) {
      if (named) lacks.push_back(fmt::format("{} is {}", folder.string(), found.type));
      continue;
    }
    if (found.room >= bytes) return Place{storage, real, found, ""};
    const bool memory_is_short = found.in_memory && fs::space(real, error).available >= bytes;
    lacks.push_back(fmt::format("{} has {} free{} and {} is needed", folder.string(),
                                format_bytes(found.room), memory_is_short ? " in memory" : "",
                                format_bytes(bytes)));
  }
  if (lacks.empty()) lacks.emplace_back("none was found");
  return std::nullopt;
}

}  // namespace

std::string storage_name(Storage storage) {
  return storage == Storage::automatic ? "auto" : storage == Storage::tmpfs ? "tmpfs" : "disk";
}

std::vector<fs::path> candidate_folders(const StorageOptions& options, Storage storage) {
  if (const auto& named = named_folder(options, storage); !named.empty()) return {named};
  const std::string temporary = inherited_variable("TMPDIR").value_or("/tmp");
  const std::vector<std::string> usual =
      storage == Storage::tmpfs
          ? std::vector<std::string>{"/dev/shm", inherited_variable("XDG_RUNTIME_DIR").value_or(""),
                                     temporary, "/tmp"}
          : std::vector<std::string>{temporary, "/tmp", "/var/tmp"};
  std::vector<fs::path> folders;
  for (const auto& folder : usual) {
    if (!folder.empty() && std::count(folders.begin(), folders.end(), folder) == 0) {
      folders.emplace_back(folder);
    }
  }
  return folders;
}

Place choose_place(const StorageOptions& options, std::uint64_t bytes) {
  std::string why_not_tmpfs;
  if (options.storage != Storage::disk) {
    const bool insists = options.storage == Storage::tmpfs;
    std::vector<std::string> lacks;
    const std::uint64_t growth = insists ? least_growth : ample_growth;
    if (auto place = search(options, Storage::tmpfs, bytes + growth, lacks)) return *place;
    why_not_tmpfs = join(lacks, "; ");
    if (insists) {
      throw Error(
          "no usable tmpfs: {}. Name one with --tmpfs-dir, enlarge it (Docker: --shm-size), or use "
          "--storage disk",
          why_not_tmpfs);
    }
  }
  std::vector<std::string> lacks;
  auto place = search(options, Storage::disk, bytes + least_growth, lacks);
  if (!place) {
    throw Error("no usable disk folder: {}. Name one with --disk-dir{}", join(lacks, "; "),
                why_not_tmpfs.empty() ? "" : ". No usable tmpfs either: " + why_not_tmpfs);
  }
  place->why_not_tmpfs = why_not_tmpfs;
  return *place;
}

}  // namespace mayfly::sandbox
