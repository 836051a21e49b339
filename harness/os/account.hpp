#pragma once

#include <sys/types.h>

#include <optional>

#include "os/files.hpp"

namespace mayfly::inline os {

/// An identity that root hands to a child process.
struct Account {
  uid_t uid = 0;
  gid_t gid = 0;
  /// Keeps CAP_DAC_READ_SEARCH, for programs or data below a folder that is closed to the account.
  bool passes_closed_folders = false;
};

/// For root, an id that no user or service has, so that none of them can read its files.
/// For anyone else nothing: their children run as they do.
std::optional<Account> unprivileged_account();

/// The first folder on the way to `path` that `account` may not enter.
std::optional<fs::path> closed_folder(const Account& account, const fs::path& path);

/// Whether this process can grant Account::passes_closed_folders.
bool can_pass_closed_folders();

/// Gives a file to `account`, if there is one.
void give_to(const std::optional<Account>& account, int fd);
void give_to(const std::optional<Account>& account, const fs::path& path);

/// Creates `name`, which must not exist, in the open folder, and gives it to `account`.
Fd create_for(const std::optional<Account>& account, int folder, const char* name);

/// Takes on `account` for good. Safe between fork and exec; sets errno on failure.
bool become(const Account& account) noexcept;

}  // namespace mayfly::inline os
