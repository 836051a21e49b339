#pragma once

#include <set>
#include <string>

#include "support/project.hpp"

namespace mayfly::testing {

/// A Project whose runs go into folders of its own, so that it can tell what they leave behind
/// while other tests run.
class WatchedProject : public Project {
 public:
  WatchedProject();

  TempFolder tmpfs{"/dev/shm"};
  TempFolder disk;

  /// `mayfly COMMAND` with the two folders, and then `arguments`.
  [[nodiscard]] std::vector<std::string> command(const std::string& name,
                                                 const std::vector<std::string>& arguments) const;

  /// The processes that this project's runs started and that still live, with their titles.
  [[nodiscard]] std::map<pid_t, std::string> processes() const;

  /// The one run directory on tmpfs, or empty.
  [[nodiscard]] fs::path run_directory() const;

  [[nodiscard]] bool has_process(std::string_view title) const;

  /// Waits until no process, folder or shared memory is left, and fails the test otherwise.
  void check_nothing_is_left() const;

 private:
  [[nodiscard]] std::string traces() const;

  std::set<std::string> memory_before_;
};

}  // namespace mayfly::testing
