#include "bench/experiment.hpp"

#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include <ctime>

#include "base/parallel.hpp"
#include "base/strings.hpp"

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

void run_experiment(Host& host, const std::vector<VariantPlan>& plans, size_t rounds,
                    const std::function<void(const Progress&)>& on_progress,
                    results::Result& result) {
  const size_t count = plans.size();
  const auto announce = [&](const std::string& stage, size_t index, size_t done) {
    on_progress({stage, plans[index].name, done, (rounds + 1) * count});
  };
  for (size_t i = 0; i < count; ++i) {
    announce("preparing", i, 0);
    host.add_variant(plans[i], result);
  }
  for (size_t i = 0; i < count; ++i) {
    announce("warm-up", i, i);
    host.warm_up(plans[i], result.variants[i]);
  }
  for (size_t round = 1; round <= rounds; ++round) {
    std::vector<results::Trial> trials(count);
    for (size_t turn = 0; turn < count; ++turn) {
      const size_t i = (round - 1 + turn) % count;
      announce(fmt::format("round {} of {}", round, rounds), i, round * count + turn);
      trials[i] = host.run_trial(plans[i], result.variants[i]);
    }
    for (size_t i = 0; i < count; ++i) result.variants[i].trials.push_back(std::move(trials[i]));
  }
}

results::Result begin_result(const Workload& workload) {
  return {.started = format_time(std::time(nullptr)),
          .machine = this_machine(),
          .workload = workload.facts()};
}

}  // namespace mayfly::bench
