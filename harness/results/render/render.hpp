#pragma once

#include <string>
#include <string_view>

#include "base/layout.hpp"
#include "results/render/document.hpp"

namespace mayfly::results {

std::string render_text(const Document& document, bool colour);

/// GitHub's dialect, for a pull request or a job summary.
std::string render_markdown(const Document& document);

/// One page that fetches nothing and runs no script.
std::string render_html(const Document& document);

/// With a space for each control character, so that it cannot break a row or drive a terminal.
std::string one_line(std::string_view text);

/// The lines of `text`, each as one_line() gives it.
std::vector<std::string> code_lines(std::string_view text);

/// For element content and quoted attributes, in HTML and SVG.
std::string escape_html(std::string_view text);

}  // namespace mayfly::results
