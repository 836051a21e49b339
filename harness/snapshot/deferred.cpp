#include "snapshot/deferred.hpp"

#include <sys/mman.h>

#include <set>

#include "base/strings.hpp"
#include "probe/deferred.hpp"
#include "probe/libraries/deferred_table.hpp"

namespace mayfly::snapshot {

namespace {

using probe::DeferredTable;

static_assert(DeferredTable::chunk_size == Snapshot::chunk_size);

size_t count_chunks(std::span<const Snapshot::File> files) {
  size_t count = 0;
  for (const auto& file : files) count += file.chunks.size();
  return count;
}

std::string_view name_in_folder(const Snapshot::File& file) {
  return std::string_view(file.path).substr(file.path.rfind('/') + 1);
}

/// Damage that is found now costs a rebuild; found later, it fails a query. So the snapshot is
/// checked for about as long as the server takes to start, which is all of a usual one.
void check_first_chunks(const Snapshot& snapshot, std::span<const Snapshot::File> files) {
  std::uint64_t budget = 32 << 20;
  std::set<std::uint64_t> checked{0};
  std::array<char, Snapshot::chunk_size> buffer;
  for (const auto& file : files) {
    for (size_t index = 0; index < file.chunks.size(); ++index) {
      if (file.chunk_length(index) > budget) return;
      if (checked.insert(file.chunks[index].offset).second)
        budget -= snapshot.read_chunk(file, index, buffer.data()).size();
    }
  }
}

}  // namespace

DeferredFiles::DeferredFiles(const Snapshot& snapshot, const postgres::Cluster& cluster)
    : snapshot_(snapshot),
      files_(snapshot.files_under("base/")),
      data_(open_file(cluster.data(), O_PATH | O_DIRECTORY | O_NOFOLLOW)),
      memory_(memfd_create("mayfly-deferred", MFD_CLOEXEC | MFD_ALLOW_SEALING)),
      bytes_(DeferredTable::bytes_for(files_.size(), count_chunks(files_))) {
  if (!memory_ || ftruncate(memory_.get(), static_cast<off_t>(bytes_)) != 0 ||
      fcntl(memory_.get(), F_ADD_SEALS, F_SEAL_SHRINK) != 0) {
    throw_errno("cannot make the table of deferred files");
  }
  void* memory = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_SHARED, memory_.get(), 0);
  if (memory == MAP_FAILED) throw_errno("cannot map the table of deferred files");
  const Account owner =
      cluster.account.value_or(Account{static_cast<uid_t>(-1), static_cast<gid_t>(-1)});
  table_ = new (memory) DeferredTable{memory_.get(), snapshot.fd(), data_.get(),         owner.uid,
                                      owner.gid,     files_.size(), count_chunks(files_)};
}

DeferredFiles::~DeferredFiles() {
  munmap(table_, bytes_);
}

probe::Preload DeferredFiles::preload() const {
  return probe::for_deferred_files(memory_.get(), {snapshot_.fd(), data_.get()});
}

/// It is no part of the constructor, so that it can be done while the server starts.
void DeferredFiles::list_files() {
  DeferredTable::File* listed = table_->files();
  DeferredTable::Chunk* chunks = table_->chunks();
  for (const auto& file : files_) {
    *listed = {.size = file.size,
               .first_chunk = static_cast<std::uint64_t>(chunks - table_->chunks())};
    name_in_folder(file).copy(listed++->name.data(), sizeof listed->name - 1);
    for (const auto& chunk : file.chunks)
      *chunks++ = {chunk.offset, chunk.digest.high, chunk.digest.low};
  }
}

void DeferredFiles::defer_databases() {
  for (const auto& folder : snapshot_.folders()) {
    const auto oid =
        folder.starts_with("base/") ? parse_number<std::uint32_t>(folder.substr(5)) : std::nullopt;
    // A starting server deletes the cache of the catalog, which restore_catalog_caches() puts back.
    if (oid) defer(*oid, folder + "/", {"pg_internal.init"});
  }
  check_first_chunks(snapshot_, files_);
}

void DeferredFiles::prove() {
  is_proven_ = table_->calls_seen == DeferredTable::all_calls;
  if (!is_proven_) restore_everything();
}

void DeferredFiles::defer(std::uint32_t oid, std::string_view prefix,
                          const std::vector<std::string>& present) {
  std::call_once(listed_, [&] { list_files(); });
  const auto files = snapshot_.files_under(prefix);
  const std::lock_guard lock(mutex_);
  DeferredTable::Folder* folder = table_->find(0);
  if (folder == nullptr) {
    folder = &table_->folders.at(table_->folders_used);
    ++table_->folders_used;
  }
  folder->first_file = static_cast<std::uint32_t>(files.data() - files_.data());
  folder->file_count = static_cast<std::uint32_t>(files.size());
  std::atomic<DeferredTable::State>* state = table_->states(*folder);
  auto next = present.begin();
  for (const auto& file : files) {
    while (next != present.end() && *next < name_in_folder(file)) ++next;
    const bool is_present = next != present.end() && *next == name_in_folder(file);
    state++->store(is_present ? DeferredTable::State::present : DeferredTable::State::pending,
                   std::memory_order_relaxed);
  }
  folder->oid = oid;
}

void DeferredFiles::forget(std::uint32_t oid) {
  const std::lock_guard lock(mutex_);
  if (DeferredTable::Folder* folder = table_->find(oid)) table_->release(*folder);
}

size_t DeferredFiles::count_present(std::uint32_t oid) {
  const std::lock_guard lock(mutex_);
  const DeferredTable::Folder* folder = table_->find(oid);
  if (folder == nullptr) return 0;
  const auto* states = table_->states(*folder);
  return std::count(states, states + folder->file_count, DeferredTable::State::present);
}

void DeferredFiles::restore_everything() {
  const std::lock_guard lock(mutex_);
  for (auto& folder : table_->folders) {
    if (folder.oid == 0 || table_->restore_all(folder) || errno == ENOENT) continue;
    if (met_damage()) throw DamagedSnapshot("a database file fails its checksum");
    throw_errno("cannot restore the files of base/{}", folder.oid.load());
  }
}

bool DeferredFiles::met_damage() const {
  return table_->met_damage;
}

}  // namespace mayfly::snapshot
