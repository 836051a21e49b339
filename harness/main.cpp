#include "cli/command.hpp"
#include "cli/console.hpp"
#include "os/guard.hpp"
#include "os/process.hpp"
#include "os/signals.hpp"
#include "sandbox/command.hpp"
#include "sandbox/run_directory.hpp"

namespace {

template <typename Body>
int report_failures(const Body& body) {
  try {
    return body();
  } catch (const mayfly::Interrupted& interrupted) {
    mayfly::show_progress("");
    return 128 + interrupted.signal;
  } catch (const mayfly::CommandNotRun& error) {
    mayfly::print_message(error.what());
    return error.exit_status();
  } catch (const std::exception& error) {
    mayfly::print_message(error.what());
    return mayfly::own_failure_status;
  }
}

}  // namespace

int main(int argc, char** argv) {
  mayfly::normalise_inheritance();
  // libpq would read these for mayfly's own connections.
  mayfly::hide_variables("PG");
  const auto work = [&] { return mayfly::dispatch({argv + 1, argv + argc}); };
  return report_failures([&] {
    return mayfly::run_guarded([&] { return report_failures(work); },
                               mayfly::sweep_run_directories);
  });
}
