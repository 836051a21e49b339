#pragma once

#include <string>
#include <string_view>
#include <vector>

// Lays text out for a terminal.

namespace mayfly::inline base {

/// The characters in UTF-8 text, leaving out the escape sequences that colour it.
size_t text_width(std::string_view text);

/// At most `width` characters, the last three of them dots if some were cut.
std::string shorten(std::string text, size_t width);

/// Breaks `text` at spaces into lines of at most `width` characters. A longer word stays whole.
std::vector<std::string> wrap_words(std::string_view text, size_t width);

using TextRows = std::vector<std::vector<std::string>>;

/// One line for each row, after `indent`, with the columns two spaces apart. A column is aligned
/// left unless its entry in `to_the_right` is set.
std::string align_columns(const TextRows& rows, const std::string& indent = "",
                          const std::vector<bool>& to_the_right = {});

}  // namespace mayfly::inline base
