#include "cli/output/output_file.hpp"

#include "base/error.hpp"
#include "cli/output/console.hpp"

namespace mayfly::cli {

bool is_standard_output(const fs::path& path) {
  return path == "-" || path == "/dev/stdout";
}

void check_output_file(const fs::path& path) {
  if (path.empty() || is_standard_output(path)) return;
  std::error_code absent;
  if (fs::is_directory(path, absent)) throw Error("{} is a folder; name a file", path.string());
  if (access(path.c_str(), W_OK) == 0) return;
  if (errno != ENOENT || access((path.parent_path() / ".").c_str(), W_OK) != 0) {
    throw_errno("cannot write {}", path.string());
  }
}

void write_output_file(const fs::path& path, std::string_view content) {
  if (is_standard_output(path)) {
    print_result(content);
  } else if (!path.empty()) {
    write_file(path, content, 0666);
  }
}

}  // namespace mayfly::cli
