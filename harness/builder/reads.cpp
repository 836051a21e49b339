#include "builder/reads.hpp"

#include <algorithm>
#include <atomic>

#include "base/characters.hpp"
#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/strings.hpp"

namespace mayfly::builder {
namespace {

using snapshot::Read;

/// Below this, starting a thread costs more than it saves.
constexpr size_t reads_per_thread = 256;

/// What running tests or an editor leaves in a folder.
bool is_litter(std::string_view name) {
  return is_one_of(name, {".", "..", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache",
                          ".git", ".DS_Store", ".coverage"}) ||
         name.starts_with(".coverage.") || (name.starts_with('.') && name.ends_with(".swp"));
}

/// A link counts wherever it leads: the answer is remembered for as long as the folder is
/// unchanged.
bool is_module(const std::string& folder, const std::string& name) {
  const size_t dot = name.rfind('.');
  std::error_code gone;
  if (dot == npos) {
    const fs::file_status entry = fs::symlink_status(folder + "/" + name, gone);
    return fs::is_directory(entry) || fs::is_symlink(entry);
  }
  return is_one_of(name.substr(dot), {".py", ".pyc", ".so", ".dist-info", ".egg-info", ".egg"});
}

/// Where the project is now at `folder`, and was at `recorded.folder`. A step may have come by a
/// path from its own place, or have had it spelled out, so both must agree with what it found.
bool holds_after_move(const Read& read, const snapshot::StepReads& recorded,
                      const std::string& folder, const DigestMemory& digests) {
  const fs::path before = fs::path(recorded.folder) / read.path;
  const Digest moved =
      current_digest(read, fs::path(folder) / before.lexically_relative(recorded.folder), digests);
  const Digest unmoved = current_digest(read, before, digests);
  const bool is_outside = read.path.starts_with('/');
  if (moved == read.digest) return unmoved == read.digest || unmoved == Digest();
  return is_outside && moved == Digest() && unmoved == read.digest;
}

}  // namespace

Digest digest_of_names(const Read& read, const std::string& path, std::vector<std::string> names) {
  std::erase_if(names, [&](const std::string& name) {
    return is_litter(name) || std::ranges::binary_search(read.own_names, name) ||
           (read.kind == Read::Kind::modules && !is_module(path, name));
  });
  std::ranges::sort(names);
  return digest_of("/" + join(names, "/"));
}

Digest current_digest(const Read& read, const std::string& path, const DigestMemory& digests) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return {};
  if (S_ISREG(status.st_mode)) {
    try {
      return digests.of(path.c_str(), status, "", [&] { return digest_of_file(path); });
    } catch (const SystemError&) {
      // The server's user may read what this one cannot, so this stands in for the content.
      return digest_of(fmt::format("{} {}", status.st_ctim.tv_sec, status.st_ctim.tv_nsec));
    }
  }
  if (read.kind != Read::Kind::path && S_ISDIR(status.st_mode)) {
    return digests.of(path.c_str(), status,
                      fmt::format("{} {}", static_cast<int>(read.kind), join(read.own_names, "/")),
                      [&] { return digest_of_names(read, path, list_names(path)); });
  }
  // A program that resolves a link to a folder goes on by the folder's own path.
  std::error_code no_link;
  return digest_of(
      fmt::format("{} {}", status.st_mode & S_IFMT, fs::read_symlink(path, no_link).string()));
}

snapshot::StepReads place_of(const fixture::Step& step, size_t index) {
  std::error_code gone;
  const fs::path folder = fs::canonical(step.spec->folder / ".", gone);
  snapshot::StepReads place{.step = index, .folder = folder};
  if (!step.files.empty()) {
    place.script_folder = fs::canonical(fs::path(step.files.front().path).parent_path() / ".", gone)
                              .lexically_relative(folder);
  }
  return place;
}

std::optional<std::string> changed_read(const snapshot::StepReads& recorded, const Recipe& recipe) {
  if (recorded.reads.empty()) return std::nullopt;
  const fixture::Step& step = recipe.steps.at(recorded.step);
  const DigestMemory& digests = *recipe.digests;
  const auto unmarked = [&](std::string_view path) {
    return take(path, share_mark) ? (recipe.installation.share / path).string() : std::string(path);
  };
  const snapshot::StepReads now = place_of(step, recorded.step);
  if (now.script_folder != recorded.script_folder) return step.label + " has moved";

  const auto holds = [&](const Read& read) {
    if (now.folder != recorded.folder && !read.path.starts_with(share_mark))
      return holds_after_move(read, recorded, now.folder, digests);
    const std::string path =
        read.path.starts_with('/') ? unmarked(read.path) : now.folder + "/" + read.path;
    return current_digest(read, path, digests) == read.digest;
  };

  const auto& reads = recorded.reads;
  std::atomic<size_t> first_changed = reads.size();
  parallel_for(reads.size(), std::min(file_threads(), reads.size() / reads_per_thread),
               [&](size_t i) {
                 if (i <= first_changed && !holds(reads[i])) first_changed = i;
               });
  if (first_changed == reads.size()) return std::nullopt;

  const Read& read = reads[first_changed];
  const std::string name = (step.spec->folder / unmarked(read.path)).lexically_normal();
  if (read.digest == Digest()) return name + " is new";
  return read.kind == Read::Kind::path ? name + " changed" : "the files in " + name + " changed";
}

}  // namespace mayfly::builder
