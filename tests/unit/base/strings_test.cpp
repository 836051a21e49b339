#include "base/digest.hpp"
#include "support/generate.hpp"
#include "support/project.hpp"

namespace mayfly::testing {
namespace {

TEST_CASE_FIXTURE(Project, "a shell reads quoted words back unchanged") {
  std::mt19937 random(1);
  std::vector<std::string> words(500);
  for (auto& word : words) word = awkward_text(random);
  CHECK(shell("printf '%s\\0' " + shell_join(words)).output == join(words, {"\0", 1}) + '\0');
}

TEST_CASE("split and join undo each other") {
  std::mt19937 random(2);
  for (int i = 0; i < 500; ++i) {
    const std::string text = awkward_text(random, 20);
    REQUIRE(join(split(text, ':'), ":") == text);
  }
}

TEST_CASE("sizes are read as people write them") {
  CHECK(parse_bytes("1024") == 1024);
  CHECK(parse_bytes("500MB") == 500 << 20);
  CHECK(parse_bytes("1.5 g") == 1536 << 20);
  for (const char* bad : {"", "MB", "-1", "1 parsec", "1e3", "99999999999TB"}) {
    CHECK_FALSE(parse_bytes(bad));
  }
  std::mt19937 random(3);
  for (int i = 0; i < 500; ++i) {
    const std::uint64_t bytes = random() >> (random() % 32);
    CHECK(static_cast<double>(parse_bytes(format_bytes(bytes)).value()) ==
          doctest::Approx(static_cast<double>(bytes)).epsilon(0.05));
  }
}

TEST_CASE("durations are read as people type them") {
  for (const char* text : {"90", "90s", "1.5m", "1.5 min", " 90 S ", "90000ms", "0.025h"}) {
    CHECK(parse_duration(text).value().count() == doctest::Approx(90));
  }
  for (const char* text : {"", "-1", "s", "1,5m", "1h30m", "inf", "1e3", "1..2", "5 fortnights"}) {
    CHECK_FALSE(parse_duration(text));
  }
}

TEST_CASE("last_lines keeps the end") {
  CHECK(last_lines("a\nb\nc\n", 2) == "b\nc");
  CHECK(last_lines("a", 2) == "a");
  CHECK(last_lines("", 2) == "");
}

TEST_CASE("a digest does not depend on how the bytes arrive, but on where a field ends") {
  std::mt19937 random(4);
  for (int i = 0; i < 200; ++i) {
    const std::string head = awkward_text(random, 300);
    const std::string tail = awkward_text(random, 300) + "x";
    REQUIRE(Hasher().add_bytes(head).add_bytes(tail).digest() == digest_of(head + tail));
    REQUIRE(Hasher().add_field(head, tail).digest() !=
            Hasher().add_field(head + tail, "").digest());
    REQUIRE(Hasher().add_field("f", head).add_field("f", tail).digest() !=
            Hasher().add_field("f", head + tail).add_field("f", "").digest());
  }
}

}  // namespace
}  // namespace mayfly::testing
