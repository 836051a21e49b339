#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <csignal>

#include "os/environment.hpp"

int main(int argc, char** argv) {
  mayfly::hide_variables("PG");
  std::signal(SIGPIPE, SIG_IGN);
  return doctest::Context(argc, argv).run();
}
