#include "os/account.hpp"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/securebits.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <array>

#include "base/error.hpp"

namespace mayfly::inline os {
namespace {

// Debian and Red Hat never allocate it, it is above systemd's dynamic users, and it is inside the
// 65536 ids that a rootless container maps.
constexpr uid_t reserved_id = 65530;

constexpr unsigned read_search = 1U << CAP_DAC_READ_SEARCH;

using Capabilities = std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3>;

bool capability_call(long call, Capabilities& capabilities) {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  return syscall(call, &header, capabilities.data()) == 0;
}

[[noreturn]] void throw_cannot_give(const Account& account) {
  throw_errno(
      "PostgreSQL does not run as root, so run mayfly as an ordinary user here: "
      "cannot give files to user id {}",
      account.uid);
}

}  // namespace

std::optional<Account> unprivileged_account() {
  if (geteuid() != 0) return std::nullopt;
  return Account{.uid = reserved_id, .gid = reserved_id};
}

std::optional<fs::path> closed_folder(const Account& account, const fs::path& path) {
  fs::path folder;
  for (const auto& part : path) {
    folder /= part;
    struct stat status{};
    if (stat(folder.c_str(), &status) != 0) break;
    const mode_t search = status.st_uid == account.uid   ? S_IXUSR
                          : status.st_gid == account.gid ? S_IXGRP
                                                         : S_IXOTH;
    if ((status.st_mode & search) == 0) return folder;
  }
  return std::nullopt;
}

bool can_pass_closed_folders() {
  constexpr unsigned needed = read_search | (1U << CAP_SETPCAP);
  Capabilities held{};
  return capability_call(SYS_capget, held) && (held[0].effective & needed) == needed;
}

void give_to(const std::optional<Account>& account, int fd) {
  if (account && fchown(fd, account->uid, account->gid) != 0) throw_cannot_give(*account);
}

void give_to(const std::optional<Account>& account, const fs::path& path) {
  if (account && lchown(path.c_str(), account->uid, account->gid) != 0) throw_cannot_give(*account);
}

Fd create_for(const std::optional<Account>& account, int folder, const char* name) {
  Fd file(openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) throw_errno("cannot create {}", name);
  give_to(account, file.get());
  return file;
}

bool become(const Account& account) noexcept {
  // Without this bit setuid drops the capability, and access(2) disregards it.
  if (account.passes_closed_folders && prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP) != 0) {
    return false;
  }
  if (syscall(SYS_setgroups, 0, nullptr) != 0 || setgid(account.gid) != 0 ||
      setuid(account.uid) != 0) {
    return false;
  }
  if (!account.passes_closed_folders) return true;
  Capabilities kept{{{read_search, read_search, read_search}}};
  return capability_call(SYS_capset, kept) &&
         prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_DAC_READ_SEARCH, 0, 0) == 0;
}

}  // namespace mayfly::inline os
