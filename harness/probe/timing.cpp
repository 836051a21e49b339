#include "probe/timing.hpp"

#include <sys/mman.h>

#include "probe/embed.hpp"

namespace mayfly::probe {
namespace {

std::atomic<Tallies*> current_tallies = nullptr;

Tallies* map_tallies(const Fd& memory) {
  void* address =
      ftruncate(memory.get(), sizeof(Tallies)) == 0
          ? mmap(nullptr, sizeof(Tallies), PROT_READ | PROT_WRITE, MAP_SHARED, memory.get(), 0)
          : MAP_FAILED;
  if (address == MAP_FAILED) throw_errno("cannot share memory with the server");
  return static_cast<Tallies*>(address);
}

}  // namespace

MAYFLY_EMBED(timing)

Timing::Timing() : memory_(memory_file()), tallies_(map_tallies(memory_)) {
  current_tallies = tallies_;
}

Timing::~Timing() {
  current_tallies = nullptr;
  munmap(tallies_, sizeof(Tallies));
}

Preload Timing::preload() const {
  return {timing_library(), {{tallies_variable, std::to_string(memory_.get())}}, {memory_.get()}};
}

FileWork::FileWork() : tallies_(current_tallies), start_(monotonic_now()) {
  if (tallies_ != nullptr) tallies_->in_files.enter(start_);
}

FileWork::~FileWork() {
  if (tallies_ == nullptr) return;
  const Nanoseconds end = monotonic_now();
  tallies_->in_files.leave(end);
  tallies_->file_time += end - start_;
}

}  // namespace mayfly::probe
