#pragma once

#include <optional>
#include <string>
#include <vector>

#include "probe/libraries/reads_log.hpp"
#include "probe/preload.hpp"

namespace mayfly::probe {

/// One thing that a watched program did.
struct Event {
  Action action = Action::unfinished;
  std::int64_t number = 0;
  FileState state;
  std::string text;  ///< For most actions an absolute path.
};

/// Follows symbolic links.
FileState state_of(const std::string& path);

/// Records what a server and its clients read, and when the server reads the time.
class Recorder {
 public:
  /// The files below `own_folder` are left out.
  explicit Recorder(const fs::path& own_folder);

  [[nodiscard]] std::vector<Preload> for_server() const;

  /// Makes a program of this user, and all that it starts, load the library while this lives.
  void watch(Environment& environment) const;

  /// A place in the log: what happens from now on comes after it.
  [[nodiscard]] std::uint64_t position() const;

  /// Nothing if some of them were lost.
  [[nodiscard]] std::optional<std::vector<Event>> events(std::uint64_t from,
                                                         std::uint64_t to) const;

 private:
  std::string own_folder_;
  Fd log_;
  Fd library_;
};

}  // namespace mayfly::probe
