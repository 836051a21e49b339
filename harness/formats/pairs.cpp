#include "formats/pairs.hpp"

#include "base/strings.hpp"

namespace mayfly::formats {
namespace {

std::string percent_decode(std::string_view text) {
  std::string decoded;
  for (size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<unsigned char>(text[at]);
    if (byte == '%' && at + 2 < text.size()) {
      std::from_chars(&text[at + 1], text.data() + at + 3, byte, 16);
      at += 2;
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

}  // namespace

std::string pack_pairs(const Environment& pairs) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : pairs) {
    parts.push_back(percent_encode(name) + "=" + percent_encode(value));
  }
  return join(parts, "&");
}

Environment unpack_pairs(std::string_view line) {
  Environment pairs;
  for (const auto& part : split(line, '&')) {
    const auto halves = split(part, '=');
    if (halves.size() == 2) pairs[percent_decode(halves[0])] = percent_decode(halves[1]);
  }
  return pairs;
}

}  // namespace mayfly::formats
