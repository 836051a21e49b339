#include "cli/output/server_log.hpp"

#include <fcntl.h>

#include "cli/output/console.hpp"
#include "postgres/access.hpp"

namespace mayfly::cli {

std::optional<FileFollower> copy_server_log(const sandbox::Sandbox& sandbox,
                                            const fs::path& target) {
  if (target.empty()) return std::nullopt;
  const auto file = std::make_shared<Fd>(
      target == "-" ? Fd() : open_file(target, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0666));
  const auto write = [file, target, has_failed = false](std::string_view text) mutable {
    try {
      if (!has_failed) write_all(*file ? file->get() : STDERR_FILENO, text);
    } catch (const SystemError& error) {
      has_failed = true;
      print_message(fmt::format("the log in {} is cut short: {}", target.string(), error.what()));
    }
  };
  return FileFollower(postgres::log_file(sandbox.cluster().folder), write);
}

}  // namespace mayfly::cli
