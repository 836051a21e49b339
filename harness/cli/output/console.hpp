#pragma once

#include <string>
#include <string_view>

namespace mayfly::cli {

/// Writes to standard output. Throws if that fails.
void print_result(std::string_view text);

/// Writes "mayfly: TEXT" and a newline to standard error, with control characters made harmless.
void print_message(const std::string& text) noexcept;

/// Writes a report to standard error as it is.
void print_report(const std::string& text) noexcept;

/// Whether `stream` is a terminal that can redraw a line.
bool is_terminal(int stream);

/// Whether `stream` is such a terminal and NO_COLOR is unset.
bool wants_colour(int stream);

/// Shows `text` on standard error until the next call or other output, on a terminal only.
/// Empty text clears it.
void show_progress(std::string_view text) noexcept;

}  // namespace mayfly::cli
