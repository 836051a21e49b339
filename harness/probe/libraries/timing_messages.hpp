#pragma once

#include <algorithm>
#include <cstring>
#include <utility>

#include "probe/libraries/timing_tallies.hpp"

// Part of the timing library: the little of PostgreSQL's protocol that it has to read.

namespace mayfly::probe {

/// Cuts one direction of PostgreSQL's protocol into messages, keeping the start of each.
template <size_t KeptBytes>
class MessageReader {
 public:
  /// Calls `on_message(type, start_of_body)` for each message that `bytes` completes. While
  /// `has_type` is false, as it is for start-up packets, the type is 0.
  template <typename OnMessage>
  void read(std::string_view bytes, const bool& has_type, const OnMessage& on_message) {
    while (!bytes.empty()) {
      if (header_bytes_ == 0 && !has_type) header_bytes_ = 1;
      if (header_bytes_ < 5) {
        if (header_bytes_++ == 0) {
          type_ = bytes.front();
        } else {
          left_ = left_ << 8 | static_cast<unsigned char>(bytes.front());
        }
        bytes.remove_prefix(1);
        // The length counts its own four bytes.
        if (header_bytes_ == 5) left_ -= std::min(left_, 4U);
      } else {
        const size_t taken = std::min<size_t>(left_, bytes.size());
        const size_t kept = std::min(taken, KeptBytes - size_);
        std::copy_n(bytes.begin(), kept, body_.begin() + size_);
        size_ += kept;
        left_ -= static_cast<std::uint32_t>(taken);
        bytes.remove_prefix(taken);
      }
      if (header_bytes_ < 5 || left_ > 0) continue;
      header_bytes_ = 0;
      on_message(std::exchange(type_, '\0'), {body_.data(), std::exchange(size_, 0)});
    }
  }

 private:
  int header_bytes_ = 0;
  char type_ = '\0';
  std::uint32_t left_ = 0;
  size_t size_ = 0;
  std::array<char, KeptBytes> body_{};
};

/// The kind of a statement, by the tag with which the server reports its completion.
inline Work work_of_tag(std::string_view tag) {
  if (tag == "CREATE DATABASE" || tag == "DROP DATABASE") return Work::create_database;
  if (tag == "TRUNCATE TABLE") return Work::truncate;
  for (const std::string_view start :
       {"BEGIN", "COMMIT", "ROLLBACK", "SAVEPOINT", "RELEASE", "START", "PREPARE TRANSACTION"}) {
    if (tag.starts_with(start)) return Work::commit;
  }
  for (const std::string_view start :
       {"CREATE", "ALTER", "DROP", "GRANT", "REVOKE", "COMMENT", "SECURITY", "IMPORT"}) {
    if (tag.starts_with(start)) return Work::ddl;
  }
  return Work::query;
}

}  // namespace mayfly::probe
