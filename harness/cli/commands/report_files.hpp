#pragma once

#include "cli/parser/command.hpp"
#include "os/files.hpp"
#include "results/render/document.hpp"

namespace mayfly::cli {

/// Where the reports go. An empty path is nowhere, and "-" is standard output.
struct ReportFiles {
  fs::path html;
  fs::path markdown;
  fs::path json;

  /// --html and --markdown. They write to this object, which must outlive them.
  std::vector<Option> options();

  /// Throws now if a file could not be written, or would overwrite another or one of `inputs`.
  void check(const std::vector<fs::path>& inputs) const;

  /// Writes the HTML and the Markdown.
  void write(const results::Document& document) const;

  /// Prints the terminal's report, unless standard output is taken by another.
  void print(const results::Document& document) const;
};

}  // namespace mayfly::cli
