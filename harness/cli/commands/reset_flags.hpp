#pragma once

#include <stdexcept>

#include "cli/config/server_flags.hpp"
#include "os/interruptibly.hpp"

namespace mayfly::cli {

/// Runs `call`, which uses the C++ client, so that a signal can end the wait and a failure is an
/// Error. `call` must own all that it uses.
template <typename Call>
auto call_api(Call call) {
  try {
    return interruptibly(std::move(call));
  } catch (const std::runtime_error& error) {
    const std::string_view message = error.what();
    constexpr std::string_view prefix = "mayfly: ";
    throw Error("{}", message.substr(message.starts_with(prefix) ? prefix.size() : 0));
  }
}

/// The flags that choose a server and one of its databases. Copies share their values.
class DatabaseFlags {
 public:
  [[nodiscard]] std::vector<Option> options() const {
    std::vector<Option> all = server_.options();
    all.insert(all.begin(),
               {"database", "NAME", "The database (default: that of PGDATABASE)",
                [database = database_](const std::string& name) { *database = name; }});
    return all;
  }

  /// Runs `call(database, state, api)`.
  template <typename Call>
  void run(Call call, const std::string& state) const {
    const ChosenServer server = server_.choose();
    const std::string& api = server.api();
    const auto usual = server.environment.find("PGDATABASE");
    const std::string database = *database_                          ? **database_
                                 : usual != server.environment.end() ? usual->second
                                                                     : "";
    if (database.empty()) throw Error("name the database, with --database NAME");
    call_api([=] { call(database, state, api); });
  }

 private:
  ServerFlags server_;
  std::shared_ptr<std::optional<std::string>> database_ =
      std::make_shared<std::optional<std::string>>();
};

}  // namespace mayfly::cli
