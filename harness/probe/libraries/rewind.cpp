// Preloaded into a server behind the gateway, so that a reset can put a database's files back under
// its backends. It has the server drop what it holds of the database in memory, for which there is
// no SQL. It calls only functions that are the same in PostgreSQL 13 to 18, and does so where the
// server runs its own work for idle backends: in the wait for the next query.

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>

#include "probe/libraries/backend.hpp"
#include "probe/libraries/stand_in.hpp"

namespace {

using namespace mayfly::probe;
using Oid = std::uint32_t;

struct LockTag {
  std::array<std::uint32_t, 3> keys;
  std::uint16_t part;
  std::uint8_t type;
  std::uint8_t method;
};

struct Server {
  bool is_whole = true;

  template <typename Type>
  Type* find(const char* name) {
    Type* found = server_symbol<Type>(name);
    is_whole = is_whole && found != nullptr;
    return found;
  }

// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declarator.
#define SERVER_HAS(name, ...) std::add_pointer_t<__VA_ARGS__> name = find<__VA_ARGS__>(#name)
  SERVER_HAS(MyDatabaseId, Oid);
  SERVER_HAS(BackendPidGetProc, void*(int));
  SERVER_HAS(CacheRegisterRelcacheCallback, void(void (*)(std::uintptr_t, Oid), std::uintptr_t));
  SERVER_HAS(CountDBBackends, int(Oid));
  SERVER_HAS(DropDatabaseBuffers, void(Oid));
  SERVER_HAS(EstimateLibraryStateSpace, size_t());
  SERVER_HAS(FlushDatabaseBuffers, void(Oid));
  SERVER_HAS(GetLockNameFromTagType, const char*(std::uint16_t));
  SERVER_HAS(GetTempNamespaceState, void(Oid*, Oid*));
  SERVER_HAS(InvalidateSystemCaches, void());
  SERVER_HAS(IsSharedRelation, bool(Oid));
  SERVER_HAS(IsTransactionOrTransactionBlock, bool());
  SERVER_HAS(IsTransactionState, bool());
  SERVER_HAS(LockAcquire, int(const LockTag*, int, bool, bool));
  SERVER_HAS(ResetSequenceCaches, void());
  SERVER_HAS(SerializeLibraryState, void(size_t, char*));
  SERVER_HAS(ThereAreNoReadyPortals, bool());
  SERVER_HAS(pgstat_report_stat, void(bool));
  SERVER_HAS(pgstat_reset_counters, void());
  SERVER_HAS(superuser, bool());
};

const Server server;

/// In memory that all backends share: whether a relation of a database has been created, altered,
/// vacuumed or dropped. Databases whose oids differ by this much share a mark, which is safe.
constexpr size_t mark_count = 1 << 22;
std::atomic<bool>* marks = nullptr;

std::atomic<bool>& altered(Oid database) {
  return marks[database % mark_count];
}

/// No relation is named when a backend drops all its caches. Whoever alters one is told its oid.
void note_alteration(std::uintptr_t /*argument*/, Oid relation) {
  if (relation != 0 && !server.IsSharedRelation(relation)) altered(*server.MyDatabaseId) = true;
}

/// In the postmaster, so that every process of the server inherits it.
const bool is_attached = [] {
  if (!server.is_whole) return false;
  void* memory = mmap(nullptr, mark_count, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return false;
  marks = static_cast<std::atomic<bool>*>(memory);
  server.CacheRegisterRelcacheCallback(note_alteration, 0);
  return true;
}();

/// The libraries that keep nothing of a database but what the server tells them to forget.
bool is_forgetful(std::string_view library) {
  library.remove_prefix(library.rfind('/') + 1);
  library.remove_suffix(library.ends_with(".so") ? 3 : 0);
  constexpr auto known = std::to_array<std::string_view>(
      {"_int",     "amcheck",       "auto_explain",  "btree_gin",     "btree_gist", "citext",
       "cube",     "dict_snowball", "earthdistance", "fuzzystrmatch", "hstore",     "llvmjit",
       "ltree",    "moddatetime",   "pg_trgm",       "pgcrypto",      "plpgsql",    "tablefunc",
       "unaccent", "uuid-ossp",     "vector"});
  // The server's conversions between encodings have such names.
  return library.starts_with("utf8_and_") || std::ranges::count(known, library) > 0;
}

bool has_only_forgetful_libraries() {
  std::array<char, 16384> names;
  if (server.EstimateLibraryStateSpace() > names.size()) return false;
  server.SerializeLibraryState(names.size(), names.data());
  for (const char* name = names.data(); *name != '\0'; name += std::strlen(name) + 1) {
    if (!is_forgetful(name)) return false;
  }
  return true;
}

/// The caches fill again only when the backend runs a statement.
bool forget() {
  Oid temporary_schema = 0;
  Oid its_toast_schema = 0;
  server.GetTempNamespaceState(&temporary_schema, &its_toast_schema);
  if (altered(*server.MyDatabaseId) || temporary_schema != 0 ||
      server.IsTransactionOrTransactionBlock() || !server.ThereAreNoReadyPortals() ||
      !has_only_forgetful_libraries()) {
    return false;
  }
  server.pgstat_report_stat(true);
  server.ResetSequenceCaches();
  server.InvalidateSystemCaches();
  return true;
}

/// As DROP DATABASE does, but without waiting. A backend takes this lock as it starts.
bool try_to_lock(Oid database) {
  constexpr Oid pg_database = 1262;
  constexpr int access_exclusive = 8;
  constexpr std::uint8_t most_types = 16;
  LockTag tag{.keys = {0, pg_database, database}, .method = 1};
  while (std::strcmp(server.GetLockNameFromTagType(tag.type), "object") != 0) {
    if (++tag.type == most_types) return false;
  }
  return server.LockAcquire(&tag, access_exclusive, false, true) != 0;
}

bool has_no_backends_but(Oid database, const char* pids) {
  // In this order, a backend that ends meanwhile cannot hide another.
  int others = server.CountDBBackends(database);
  for (char* next = nullptr;; pids = next) {
    const auto pid = static_cast<int>(std::strtol(pids, &next, 10));
    if (pid == 0) return others == 0;
    if (server.BackendPidGetProc(pid) != nullptr) --others;
  }
}

bool vacate(const char* arguments) {
  char* pids = nullptr;
  const auto database = static_cast<Oid>(std::strtoul(arguments, &pids, 10));
  if (!server.IsTransactionState() || !server.superuser() || !has_only_forgetful_libraries() ||
      database == *server.MyDatabaseId || !try_to_lock(database)) {
    return false;
  }
  // The backend of a client that has just left takes a moment to end.
  for (int waits = 0; !has_no_backends_but(database, pids); ++waits) {
    if (waits == 100 || altered(database)) return false;
    usleep(100);
  }
  if (altered(database)) return false;
  server.FlushDatabaseBuffers(database);
  server.DropDatabaseBuffers(database);
  // It resets the statistics of the caller's own database.
  const Oid own = *server.MyDatabaseId;
  *server.MyDatabaseId = database;
  server.pgstat_reset_counters();
  *server.MyDatabaseId = own;
  return true;
}

}  // namespace

MAYFLY_STAND_IN(ssize_t, recv, (int socket, char* bytes, size_t size, int flags)) {
  const ssize_t received = real_recv()(socket, bytes, size, flags);
  const std::string_view query = lone_query(bytes, is_attached ? received : 0);
  if (query.ends_with(forget_question) && forget()) begin_answer(socket, 0);
  if (query.starts_with(vacate_question) && vacate(&query.front() + vacate_question.size()))
    bytes[&query[query.find('0')] - bytes] = '1';
  return received;
}
