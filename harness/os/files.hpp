#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "os/fd.hpp"

namespace mayfly::inline os {

namespace fs = std::filesystem;

/// open(2) with O_CLOEXEC. Everything here throws SystemError, with the path where it has one.
Fd open_file(const fs::path& path, int flags, mode_t mode = 0600);

/// A file that lives in memory and has no name: input or output for a child process.
Fd memory_file(std::string_view content = {});

/// Fills `buffer` unless the file ends first. Returns the number of bytes read.
size_t read_at(int fd, std::span<char> buffer, std::uint64_t offset);

/// The whole file from its start, or its last `limit` bytes.
std::string read_tail(int fd, std::uint64_t limit = UINT64_MAX);

std::string read_file(const fs::path& path);

/// Nothing where the file cannot be opened.
std::optional<std::string> try_read_file(const fs::path& path);

void write_all(int fd, std::string_view bytes);
void write_at(int fd, std::string_view bytes, std::uint64_t offset);

/// Creates or truncates. Pass 0666 for a file that is the user's to share.
void write_file(const fs::path& path, std::string_view content, mode_t mode = 0600);

/// Creates the folder and its missing parents, for their owner alone.
void make_private_directories(const fs::path& path);

/// Empty if it has been deleted.
fs::path working_directory();

/// The names in a folder, sorted; none where there is no folder that this user may read. Any other
/// failure, such as a lack of descriptors, says nothing of what is in it, and so is an error.
std::vector<std::string> list_names(const fs::path& directory);
/// For cleaning up, which goes as far as it can: none after any failure.
std::vector<std::string> list_names(const fs::path& directory, std::nothrow_t) noexcept;

/// Size and modification time as text, or "none": tells versions of an installed file apart.
std::string file_stamp(const fs::path& path);

/// The room that a tree takes up. Files that vanish meanwhile count as nothing.
std::uint64_t tree_bytes(const fs::path& root);

/// Deletes a tree, never following a symbolic link. Returns whether it is gone.
bool remove_tree(const fs::path& root) noexcept;

}  // namespace mayfly::inline os
