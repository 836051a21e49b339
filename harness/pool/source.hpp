#pragma once

#include <memory>
#include <string>

#include "pool/catalog.hpp"
#include "pool/names.hpp"

namespace mayfly::pool {

/// One of the pool's databases, or between uses the place for one.
struct Instance {
  std::string name;  ///< The one it was made with.
  std::string oid;
  fs::path slot;                     ///< The folder with its files, where they are recycled.
  std::vector<std::string> present;  ///< Sorted: the slot's files, where the rest are deferred.
  bool is_rewound = false;           ///< Since it was made, so the log of its changes is not whole.
};

/// Makes copies of one database as it once was: its fixtures, or a saved state. Each call may come
/// from another thread.
class Source {
 public:
  Source(const std::string& description, std::uint64_t bytes)
      : description_(description), bytes_(bytes) {}
  virtual ~Source() = default;

  [[nodiscard]] const Description& description() const { return description_; }

  /// The room that one copy may need.
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

  /// How much of that has to be written for a test, as far as is known.
  [[nodiscard]] virtual std::uint64_t bytes_in_use() const { return bytes_; }

  /// Whether an instance that was used is quicker to make again than a new one.
  [[nodiscard]] virtual bool recycles() const = 0;

  /// Makes a new copy, for Catalog::hand_out(). If this throws, drop() is still due.
  virtual void make(Instance& instance) = 0;

  /// Makes a copy that is in use as `name` equal a new one, under its `backends`. These must be
  /// idle and have forgotten it. False if it has other backends, or more than its rows may have
  /// changed.
  virtual bool rewind(Instance& /*instance*/, const std::string& /*name*/,
                      const std::vector<pid_t>& /*backends*/) {
    return false;
  }

  /// Drops the database, and keeps whatever speeds up the next make().
  virtual void drop(Instance& instance) = 0;

  /// Deletes what drop() kept.
  virtual void discard(const Instance& /*instance*/) {}

  /// Deletes what the copies were made from, once the last one is gone.
  virtual void dispose() {}

  /// Makes the calls that are copying files give up.
  virtual void cancel() {}

 private:
  Description description_;
  std::uint64_t bytes_;
};

}  // namespace mayfly::pool
