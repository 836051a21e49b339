// A library of its own, embedded in mayfly and preloaded into initdb, which refuses a user id that
// has no passwd entry although it has no use for one.

#include <pwd.h>

#include <array>

extern "C" passwd* getpwuid(uid_t uid) {
  static std::array<char, 9> name{"postgres"};
  static std::array<char, 1> empty{};
  static passwd entry;
  entry = {name.data(), empty.data(), uid, uid, empty.data(), empty.data(), empty.data()};
  return &entry;
}
