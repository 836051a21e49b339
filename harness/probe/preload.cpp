#include "probe/preload.hpp"

namespace mayfly::probe {

Fd preload(Launch& launch, const Preload& wanted) {
  Fd library = memory_file(wanted.library);
  launch.passed.push_back(library.get());
  launch.passed.insert(launch.passed.end(), wanted.descriptors.begin(), wanted.descriptors.end());
  for (const auto& [name, value] : wanted.variables) launch.environment[name] = value;
  std::string& list = launch.environment["LD_PRELOAD"];
  list += fmt::format("{}/proc/self/fd/{}", list.empty() ? "" : ":", library.get());
  return library;
}

}  // namespace mayfly::probe
