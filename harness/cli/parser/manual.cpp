#include "cli/parser/manual.hpp"

#include <map>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "cli/parser/help.hpp"

namespace mayfly::cli {
namespace {

constexpr const char* opening = R"(.TH MAYFLY 1 "" "mayfly" "User Commands"
.nh
.ad l
.SH NAME
mayfly \- a real, seeded, throwaway PostgreSQL for test suites
.SH SYNOPSIS
.B mayfly
.IR COMMAND " [" options ]
.SH DESCRIPTION
.B mayfly
starts a PostgreSQL server on tmpfs or disk from a cached snapshot of your fixtures,
tells your tests how to reach it, and removes it afterwards.
Standard output belongs to the wrapped command or to the result; messages go to standard error.
.SH COMMANDS
)";

constexpr const char* closing = R"roff(.SH ENVIRONMENT
A command that mayfly runs gets
.BR PGHOST ", " PGPORT ", " PGUSER ", " PGPASSWORD ", " PGDATABASE ", " PGSSLMODE ,
.BR DATABASE_URL " and " MAYFLY_API .
mayfly itself reads:
.TP
.B MAYFLY_PG
The default of \-\-pg.
.TP
.B MAYFLY_CACHE_DIR
Where snapshots are kept; else $XDG_CACHE_HOME/mayfly, else \(ti/.cache/mayfly.
.TP
.B MAYFLY_INSTALL_DIR
Where mayfly install puts PostgreSQL; else $XDG_DATA_HOME/mayfly, else \(ti/.local/share/mayfly;
for root /opt/mayfly.
.TP
.B MAYFLY_STATE_DIR
Where started servers are listed; else /tmp/mayfly\-state\-UID.
.TP
.B NO_COLOR
Turns colour off.
.SH FILES
.TP
.I mayfly.yaml
Server options, read from the working directory or the nearest folder above it,
as far as the repository's root.
A key is an option's name with underscores for dashes; a flag beats the file.
.TP
.I share/doc/mayfly
The full manual, below the prefix that mayfly is installed in.
.SH EXIT STATUS
The command's own; if a signal ends the command, mayfly dies of it too; 125 for any failure of mayfly itself;
126 and 127 for a command that cannot be run or found.
.SH EXAMPLES
.nf
mayfly run \-\-fixture db/schema.sql \-\- pytest
eval "$(mayfly start \-\-idle\-timeout 1h)"
mayfly exec \-\-fresh \-\- psql
.fi
.SH SEE ALSO
.BR psql (1),
.BR pgbench (1)
)roff";

/// \& keeps a leading dot or apostrophe from being read as a request.
std::string roff(std::string_view text) {
  std::string escaped = replace_all(replace_all(text, "\\", "\\e"), "-", "\\-");
  for (const auto& [plain, glyph] : {std::pair{"~", "\\(ti"}, {"`", "\\(ga"}, {"'", "\\(aq"}}) {
    escaped = replace_all(escaped, plain, glyph);
  }
  return "\\&" + escaped;
}

}  // namespace

std::string manual_page(const std::vector<Command>& commands) {
  std::string page = opening;
  // An option that several commands share is explained under the first.
  std::map<std::string, std::string> explained_under;
  for (const auto& command : commands) {
    page += fmt::format(".SS {}\n{}.\n",
                        roff(trim(fmt::format("{} [options] {}", command.name, command.operands))),
                        roff(command.summary));
    std::map<std::string, std::vector<std::string>> shared;
    for (const auto& option : command.options) {
      const std::string entry =
          fmt::format(".TP\n.B {}\n{}.\n", roff(option_synopsis(option)), roff(option.help));
      const auto [first, is_new] = explained_under.emplace(entry, command.name);
      if (is_new) {
        page += entry;
      } else {
        shared[first->second].push_back("--" + option.name);
      }
    }
    for (const auto& [other, names] : shared) {
      page += fmt::format(".PP\nAs for \\fB{}\\fR: {}.\n", other, roff(join(names, ", ")));
    }
  }
  return page + closing;
}

}  // namespace mayfly::cli
