#pragma once

#include <set>
#include <string>

#include "os/files.hpp"

namespace mayfly::install {

/// A program that can install from conda-forge.
class PackageManager {
 public:
  /// The first of micromamba, mamba, conda and pixi that is found. Throws if there is none.
  PackageManager();

  [[nodiscard]] std::string name() const { return program_.filename(); }

  /// Installs the packages below the empty `folder`, and returns their prefix. What the program
  /// prints, its progress and its errors, goes to the descriptor `output`.
  [[nodiscard]] fs::path create(const fs::path& folder, const std::set<std::string>& packages,
                                int output) const;

 private:
  fs::path program_;
};

}  // namespace mayfly::install
