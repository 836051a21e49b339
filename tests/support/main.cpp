#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <csignal>

#include "os/environment.hpp"
#include "support/paths.hpp"

int main(int argc, char** argv) {
  mayfly::hide_variables("PG");
  std::signal(SIGPIPE, SIG_IGN);
  const int status = doctest::Context(argc, argv).run();
  return status == 0 && mayfly::testing::has_skipped() ? MAYFLY_SKIP_STATUS : status;
}
