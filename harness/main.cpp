#include <cstring>

#include "cli/commands/all.hpp"
#include "cli/output/console.hpp"
#include "os/process/foreground.hpp"
#include "os/process/guard.hpp"
#include "os/process/process.hpp"
#include "os/signals.hpp"
#include "sandbox/run_directory.hpp"

namespace {

template <typename Body>
int report_failures(const Body& body) {
  try {
    return body();
  } catch (const mayfly::Interrupted& interrupted) {
    mayfly::cli::show_progress("");
    return 128 + interrupted.signal;
  } catch (const mayfly::CommandNotRun& error) {
    mayfly::cli::print_message(error.what());
    return error.exit_status();
  } catch (const std::exception& error) {
    mayfly::cli::print_message(error.what());
    return mayfly::own_failure_status;
  }
}

/// Every user can read a process's arguments, and a started server lives long.
void blank_passwords(const std::vector<std::string>& arguments, char** originals) {
  for (const std::string option : {"--password", "--url"}) {
    for (size_t i = 0; i < arguments.size(); ++i) {
      const bool follows = i > 0 && arguments[i - 1] == option;
      if (!follows && !arguments[i].starts_with(option + "=")) continue;
      const size_t kept = follows ? 0 : option.size() + 1;
      std::memset(originals[i] + kept, 'x', arguments[i].size() - kept);
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  mayfly::normalise_inheritance();
  // libpq would read these for mayfly's own connections.
  mayfly::hide_variables("PG");
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  blank_passwords(arguments, argv + 1);
  const auto work = [&] { return mayfly::cli::dispatch(mayfly::cli::all_commands(), arguments); };
  return report_failures([&] {
    return mayfly::run_guarded([&] { return report_failures(work); },
                               mayfly::sandbox::sweep_run_directories);
  });
}
