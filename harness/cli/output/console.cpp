#include "cli/output/console.hpp"

#include <cstdio>
#include <mutex>

#include "base/error.hpp"
#include "os/environment.hpp"

namespace mayfly::cli {
namespace {

std::mutex errors_mutex;
bool shows_progress = false;

/// A file name or a server's message must not be able to drive the terminal.
std::string printable(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if ((byte < 0x20 && c != '\n' && c != '\t') || byte == 0x7f) {
      safe += fmt::format("\\x{:02x}", byte);
    } else {
      safe += c;
    }
  }
  return safe;
}

void write_errors(const std::string& text, bool is_progress) {
  const std::lock_guard lock(errors_mutex);
  const bool must_clear = std::exchange(shows_progress, is_progress);
  std::fputs(((must_clear ? "\r\033[K" : "") + text).c_str(), stderr);
}

}  // namespace

void print_result(std::string_view text) {
  write_errors("", false);
  write_all(STDOUT_FILENO, text);
}

void print_message(const std::string& text) noexcept {
  write_errors("mayfly: " + printable(text) + "\n", false);
}

void print_report(const std::string& text) noexcept {
  write_errors(text, false);
}

bool is_terminal(int stream) {
  return isatty(stream) != 0 && inherited_variable("TERM") != "dumb";
}

bool wants_colour(int stream) {
  return is_terminal(stream) && !inherited_variable("NO_COLOR");
}

void show_progress(std::string_view text) noexcept {
  if (!is_terminal(STDERR_FILENO)) return;
  // With wrapping off, a long line cannot spill into one that is never cleared.
  write_errors(text.empty() ? "" : "\033[?7l" + printable(text) + "\033[?7h", !text.empty());
}

}  // namespace mayfly::cli
