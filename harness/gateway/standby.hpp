#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "gateway/backend.hpp"
#include "pool/databases.hpp"

namespace mayfly::gateway {

/// Starts backends in the copy that a database's next reset will use, while the test runs. Starting
/// one takes longer than all the rest of a reset. It starts those that were needed after the last.
class Standby {
 public:
  Standby(pool::Databases& databases, std::string socket, std::string database)
      : databases_(databases), socket_(std::move(socket)), database_(std::move(database)) {}
  ~Standby();
  Standby(const Standby&) = delete;
  Standby& operator=(const Standby&) = delete;

  /// A backend in the present database for a session that is being carried, if one is ready.
  std::unique_ptr<Backend> take(const Startup& startup);

  /// Returns whether there were any.
  bool end_backends();

  /// Runs `change`, and prepares for the next.
  void run(const pool::Change& change);

 private:
  /// By their start-up packet for `database_`.
  using Backends = std::multimap<std::string, std::unique_ptr<Backend>>;

  void work();
  void prepare(const std::string& state, const std::vector<Startup>& sessions);

  pool::Databases& databases_;
  std::string socket_;
  std::string database_;

  std::mutex copy_mutex_;  ///< Held while the copy is connected to, or changes its name.
  std::string copy_;
  Backends in_copy_;

  std::mutex mutex_;
  std::condition_variable changed_;
  Backends ready_;
  std::vector<Startup> needed_;  ///< Since the last reset.
  std::vector<Startup> wanted_;  ///< The thread's next job.
  std::string state_;
  bool is_stopping_ = false;
  std::jthread thread_;
};

}  // namespace mayfly::gateway
