#pragma once

#include "support/project.hpp"

namespace mayfly::testing {

/// A Project with a state folder and a storage folder of its own. It stops what a test leaves.
class ServiceProject : public Project {
 public:
  ServiceProject();
  ~ServiceProject();

  /// `mayfly start OPTIONS` with its data in storage(): the variables as JSON. It must succeed.
  std::string start(std::vector<std::string> options = {}) const;  // NOLINT(*-nodiscard)

  /// `mayfly exec OPTIONS -- psql -c SQL`: the trimmed, unaligned output. It must succeed.
  std::string exec(const std::string& sql,  // NOLINT(*-nodiscard)
                   std::vector<std::string> options = {}) const;

  /// A field of `mayfly status` for the default server.
  [[nodiscard]] std::string status(const std::string& field) const;

  [[nodiscard]] const fs::path& storage() const { return storage_.path(); }
  [[nodiscard]] fs::path state() const { return path() / "state"; }

  /// Whether both folders are empty.
  [[nodiscard]] bool is_clean() const;

 private:
  TempFolder storage_{"/dev/shm"};
};

}  // namespace mayfly::testing
