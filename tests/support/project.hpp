#pragma once

#include <doctest/doctest.h>

#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "base/strings.hpp"
#include "os/process/process.hpp"
#include "support/paths.hpp"

namespace mayfly::testing {

/// A new folder, removed at the end.
class TempFolder {
 public:
  explicit TempFolder(const fs::path& parent = "/var/tmp");
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder() { remove_tree(path_); }

  [[nodiscard]] const fs::path& path() const { return path_; }

  /// Creates the file and its folders, and returns its full path.
  fs::path write(const fs::path& name, std::string_view content) const;

 private:
  fs::path path_;
};

struct Outcome {
  int status = 0;
  std::string output;
  std::string errors;
};

/// A user's working directory, in which the real binary runs. As a doctest fixture it lets a test
/// say `write(...)` and `mayfly({...})`.
class Project : public TempFolder {
 public:
  Project();

  /// Starts as the test's own, with mayfly on PATH, no PG* variable, and the shared cache.
  Environment environment;

  /// Makes the runs that follow use a cache of their own, and returns its path.
  fs::path use_own_cache();

  [[nodiscard]] Launch launch(std::vector<std::string> arguments) const;

  [[nodiscard]] Outcome run(std::vector<std::string> arguments) const;
  [[nodiscard]] Outcome mayfly(std::vector<std::string> arguments) const;
  [[nodiscard]] Outcome shell(const std::string& script) const;

  /// `mayfly run OPTIONS -- psql -c SQL`: the trimmed, unaligned output. It must succeed.
  [[nodiscard]] std::string query(const std::string& sql,
                                  std::vector<std::string> options = {}) const;

  /// `mayfly run OPTIONS -- ...`: the message. It must exit with 125 and not run the command.
  [[nodiscard]] std::string refusal(std::vector<std::string> options = {}) const;

  /// A value in a JSON file, by JSON pointer: a string bare, anything else as JSON.
  [[nodiscard]] std::string json(const fs::path& file, const std::string& pointer) const;
};

/// A value in JSON text, as Project::json() gives it.
std::string json_value(const std::string& text, const std::string& pointer);

/// Polls until `condition` holds. False if it never does within a generous limit.
bool eventually(const std::function<bool()>& condition);

}  // namespace mayfly::testing

/// Shows the whole text if the part is not in it.
#define CHECK_CONTAINS(text, part)                        \
  do {                                                    \
    const std::string& whole_text = std::string(text);    \
    CHECK_MESSAGE(whole_text.contains(part), whole_text); \
  } while (false)
