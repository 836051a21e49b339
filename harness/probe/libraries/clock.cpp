// A library of its own, embedded in mayfly and preloaded into the seeding server. It logs when a
// statement reads the time, however that is spelled, and changes no result.
//
// The server asks the system for the time at each transaction, wanted or not, so that tells
// nothing. What tells is a call of the functions that hand the time to SQL. They are inside the
// program, where no library can stand in for them, so each gets a breakpoint as from a debugger.
// mayfly tries the breakpoints after seeding, and where they fail it takes the time as read.

#include <link.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <ctime>

#include "probe/libraries/reads_log.hpp"
#include "probe/libraries/stand_in.hpp"

using namespace mayfly::probe;

namespace {

constexpr std::array clock_functions{
    // Behind 'now', 'today' and their kin, in a value of any type.
    "GetCurrentTimeUsec", "GetCurrentDateTime",
    // Behind CURRENT_DATE and its kin.
    "GetSQLCurrentDate", "GetSQLCurrentTime", "GetSQLCurrentTimestamp", "GetSQLLocalTime",
    "GetSQLLocalTimestamp",
    // Functions of SQL, and those behind system views that have a column of times.
    // pg_prepared_statements is left out, as mayfly reads it after a folder of migrations.
    "now", "statement_timestamp", "clock_timestamp", "timeofday", "uuidv7", "uuidv7_interval",
    "timetz_zone", "pg_postmaster_start_time", "pg_conf_load_time", "pg_xact_commit_timestamp",
    "pg_xact_commit_timestamp_origin", "pg_last_committed_xact", "pg_control_system",
    "pg_control_checkpoint", "pg_cursor", "pg_prepared_xact", "pg_stat_file", "pg_stat_file_1arg",
    "pg_ls_waldir", "pg_ls_logdir", "pg_stat_get_activity", "pg_stat_get_backend_start",
    "pg_stat_get_backend_activity_start", "pg_stat_get_backend_xact_start",
    "pg_stat_get_snapshot_timestamp", "pg_stat_get_archiver", "pg_stat_get_wal", "pg_stat_get_slru",
    "pg_stat_get_io", "pg_stat_get_db_stat_reset_time", "pg_stat_get_bgwriter_stat_reset_time",
    "pg_stat_get_checkpointer_stat_reset_time", "pg_stat_get_last_vacuum_time",
    "pg_stat_get_last_analyze_time", "pg_stat_get_lastscan", "pg_timezone_names",
    "pg_timezone_abbrevs", "pg_timezone_abbrevs_abbrevs"};

/// They time their own work, or seed random numbers.
constexpr std::array timekeeping_libraries{"/libcrypto.", "/libssl.",      "/libpq.",
                                           "/libkrb5",    "/libgssapi",    "/libldap",
                                           "/libsasl",    "/auto_explain", "/pg_stat_statements"};

using Instruction = std::array<unsigned char, 4>;

constexpr Instruction illegal_instruction{0x0f, 0x0b, 0x0f, 0x0b};

// On an emulated arm64 a hit ends the server, and no other arm64 has been tried.
#ifdef __x86_64__
constexpr bool has_breakpoints = true;
#else
constexpr bool has_breakpoints = false;
#endif

struct Breakpoint {
  char* address = nullptr;
  Action action = Action::clock;
  Instruction original{};
  bool was_hit = false;
};

LogHead* the_log = nullptr;
std::array<Breakpoint, clock_functions.size() + 1> breakpoints;
std::uintptr_t program_start = UINTPTR_MAX;
std::uintptr_t program_end = 0;
bool library_was_logged = false;
bool has_hits = false;
/// A hit costs microseconds, so a session gets its breakpoints back only so often.
int renewals_left = 32;

void write_code(char* address, const Instruction& instruction) {
  const auto page_size = static_cast<std::uintptr_t>(getpagesize());
  char* page = address - reinterpret_cast<std::uintptr_t>(address) % page_size;
  const size_t length = address + instruction.size() - page;
  if (mprotect(page, length, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) return;
  std::memcpy(address, instruction.data(), instruction.size());
  mprotect(page, length, PROT_READ | PROT_EXEC);
  __builtin___clear_cache(address, address + instruction.size());
}

/// Puts the function's own first instruction back, and the server runs it on return.
void take_hit(int /*signal*/, siginfo_t* fault, void* /*context*/) {
  for (Breakpoint& point : breakpoints) {
    if (point.address != fault->si_addr || point.was_hit) continue;
    has_hits = point.was_hit = true;
    the_log->add({.action = point.action}, {});
    write_code(point.address, point.original);
    return;
  }
  std::signal(SIGILL, SIG_DFL);
}

void place(Breakpoint& point, const char* function, Action action) {
  auto* address = static_cast<char*>(dlsym(RTLD_DEFAULT, function));
  // A linker may give two functions one body.
  for (const Breakpoint& other : breakpoints) {
    if (address == nullptr || other.address == address) return;
  }
  point = {address, action};
  std::memcpy(point.original.data(), address, point.original.size());
  write_code(address, illegal_instruction);
}

int measure_program(dl_phdr_info* program, size_t /*size*/, void* /*data*/) {
  for (int i = 0; i < program->dlpi_phnum; ++i) {
    const auto& segment = program->dlpi_phdr[i];
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    program_start = program->dlpi_addr + segment.p_vaddr;
    program_end = program_start + segment.p_memsz;
  }
  return 1;
}

__attribute__((constructor)) void place_breakpoints() {
  // The programs that the server runs load this library too.
  if (!has_breakpoints || dlsym(RTLD_DEFAULT, "PostmasterMain") == nullptr) return;
  dl_iterate_phdr(measure_program, nullptr);
  the_log = map_log(std::getenv(log_variable));
  if (the_log == nullptr) return;
  struct sigaction handler{};
  handler.sa_sigaction = take_hit;
  handler.sa_flags = SA_SIGINFO;
  sigaction(SIGILL, &handler, nullptr);
  for (size_t i = 0; i < clock_functions.size(); ++i)
    place(breakpoints[i], clock_functions[i], Action::clock);
  // For a build in which the functions behind CURRENT_DATE are inlined into this one.
  place(breakpoints.back(), "ExecEvalSQLValueFunction", Action::value_keyword);
}

/// An extension, or the interpreter of a procedural language, may ask the system itself.
void note_caller(void* caller) {
  const auto address = reinterpret_cast<std::uintptr_t>(caller);
  static void* last_timekeeper = nullptr;
  if ((address >= program_start && address < program_end) || the_log == nullptr ||
      library_was_logged || caller == last_timekeeper) {
    return;
  }
  Dl_info library{};
  dladdr(caller, &library);
  for (const char* name : timekeeping_libraries) {
    if (library.dli_fname == nullptr || std::strstr(library.dli_fname, name) == nullptr) continue;
    last_timekeeper = caller;
    return;
  }
  library_was_logged = true;
  the_log->add({.action = Action::clock}, {});
}

}  // namespace

MAYFLY_STAND_IN(int, gettimeofday, (void* now, void* zone)) {
  note_caller(__builtin_return_address(0));
  return real_gettimeofday()(now, zone);
}

MAYFLY_STAND_IN(time_t, time, (time_t* now)) {
  note_caller(__builtin_return_address(0));
  return real_time()(now);
}

MAYFLY_STAND_IN(int, clock_gettime, (clockid_t clock, timespec* now)) {
  if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE)
    note_caller(__builtin_return_address(0));
  return real_clock_gettime()(clock, now);
}

/// The client's next statement may belong to another step.
MAYFLY_STAND_IN(ssize_t, recv, (int socket, void* bytes, size_t size, int flags)) {
  library_was_logged = false;
  if (has_hits && renewals_left > 0) {
    has_hits = false;
    --renewals_left;
    for (Breakpoint& point : breakpoints) {
      if (point.was_hit) write_code(point.address, illegal_instruction);
      point.was_hit = false;
    }
  }
  return real_recv()(socket, bytes, size, flags);
}
