#pragma once

#include <string_view>

// What the gateway and the library `settings` say to each other, on a backend's socket.

namespace mayfly::probe {

/// The end of a simple query that has nothing else but comments.
constexpr std::string_view settings_question = "/* which custom settings are there? */";

/// The type of the message that answers it, which PostgreSQL does not use. Its body is the names,
/// each with a NUL after it.
constexpr char settings_answer = '.';

}  // namespace mayfly::probe
