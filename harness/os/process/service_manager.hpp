#pragma once

namespace mayfly::inline os {

/// Sends READY=1 to NOTIFY_SOCKET, if that is set, as sd_notify(3) does. By default systemd heeds
/// it only from the process that it started.
void notify_service_manager();

}  // namespace mayfly::inline os
