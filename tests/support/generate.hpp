#pragma once

#include <array>
#include <random>
#include <string>

namespace mayfly::testing {

/// Up to `pieces` pieces of text, rich in what quoting gets wrong. Valid UTF-8 with no NUL.
inline std::string awkward_text(std::mt19937& random, size_t pieces = 8) {
  constexpr std::array alphabet{"a", "Z", "0", " ", "'", "\"", "\\", "$", "`",  "%",  "@", "/", ":",
                                "?", "#", "=", ";", "-", "{",  "}",  "*", "\n", "\t", "é", "日"};
  std::string text;
  for (auto left = random() % (pieces + 1); left > 0; --left) {
    text += alphabet.at(random() % alphabet.size());
  }
  return text;
}

}  // namespace mayfly::testing
