#pragma once

#include <string_view>

// What mayfly asks the libraries in a server behind the gateway. A question is the end of a simple
// query, sent to a backend that is at rest.

namespace mayfly::probe {

/// The type of the message that answers, which PostgreSQL does not use. It comes ahead of the
/// backend's own replies.
constexpr char answer_type = '.';

/// The answer's body is the names, each with a NUL after it.
constexpr std::string_view settings_question = "/* which custom settings are there? */";

/// Makes a backend forget what it has cached of its database. It answers, with an empty body,
/// unless a rewind is ruled out or would leave something of its own stale.
constexpr std::string_view forget_question = "/* forget the database */";

/// The start of a query that goes on with a database's oid, the process ids of its backends, and
/// "*/". It keeps new backends out until the asker's transaction ends, and empties the server's
/// buffers of that database into its files. libpq would refuse an answer, so the 0 becomes a 1.
constexpr std::string_view vacate_question = "SELECT 0 /* vacate the database";

}  // namespace mayfly::probe
