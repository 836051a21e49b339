#pragma once

#include "probe/libraries/timing_tallies.hpp"
#include "probe/preload.hpp"

namespace mayfly::probe {

/// Owns the memory in which one server adds up its time. Only one may exist at once, and it must
/// outlive the server and the pool.
class Timing {
 public:
  Timing();
  Timing(const Timing&) = delete;
  Timing& operator=(const Timing&) = delete;
  ~Timing();

  /// For the server's launch.
  [[nodiscard]] Preload preload() const;

  [[nodiscard]] Tallies& tallies() const { return *tallies_; }

 private:
  Fd memory_;
  Tallies* tallies_;
};

/// While it lives, this thread counts as being in a file call on the server's storage. It is for
/// the files that mayfly itself writes and deletes while the tests run, which RAM also speeds up.
/// It does nothing unless a server is being timed.
class FileWork {
 public:
  FileWork();
  FileWork(const FileWork&) = delete;
  FileWork& operator=(const FileWork&) = delete;
  ~FileWork();

 private:
  Tallies* tallies_;
  Nanoseconds start_;
};

}  // namespace mayfly::probe
