#include "bench/origin.hpp"

#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include <ctime>

#include "base/parallel.hpp"
#include "base/strings.hpp"
#include "os/files.hpp"

namespace mayfly::bench {
namespace {

results::Machine this_machine() {
  utsname system{};
  uname(&system);
  struct sysinfo memory{};
  sysinfo(&memory);
  results::Machine machine{
      .processor = system.machine,
      .processors = processor_count(),
      .memory_bytes = std::uint64_t{memory.totalram} * memory.mem_unit,
      .system = fmt::format("{} {} {}", system.sysname, system.release, system.machine)};
  for (const auto& line : split(try_read_file("/proc/cpuinfo").value_or(""), '\n')) {
    if (line.starts_with("model name")) machine.processor = trim(line.substr(line.find(':') + 1));
  }
  return machine;
}

}  // namespace

results::Origin origin_now(std::string mayfly_version) {
  return {.mayfly = std::move(mayfly_version),
          .started = format_time(std::time(nullptr)),
          .machine = this_machine()};
}

}  // namespace mayfly::bench
