#include "os/files.hpp"

#include <sys/resource.h>

#include "support/project.hpp"

namespace mayfly::testing {
namespace {

TEST_CASE_FIXTURE(Project,
                  "a folder that cannot be listed just now is not taken for an empty one") {
  write("folder/file", "");
  CHECK(list_names(path() / "folder") == std::vector<std::string>{"file"});
  CHECK(list_names(path() / "absent").empty());
  CHECK(list_names(path() / "folder/file").empty());

  rlimit usual{};
  REQUIRE(getrlimit(RLIMIT_NOFILE, &usual) == 0);
  const rlimit none{.rlim_cur = 0, .rlim_max = usual.rlim_max};
  REQUIRE(setrlimit(RLIMIT_NOFILE, &none) == 0);
  CHECK_THROWS_WITH(list_names(path() / "folder"), doctest::Contains("cannot list"));
  CHECK(list_names(path() / "folder", std::nothrow).empty());
  setrlimit(RLIMIT_NOFILE, &usual);
}

}  // namespace
}  // namespace mayfly::testing
