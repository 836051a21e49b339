#include "probe/programs.hpp"

#include <elf.h>
#include <fcntl.h>

#include <algorithm>
#include <vector>

#include "base/strings.hpp"
#include "os/files.hpp"

namespace mayfly::probe {
namespace {

/// The tables of names in a 64-bit ELF file. They are empty for any other file.
class ElfNames {
 public:
  explicit ElfNames(const std::string& path) : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (!file_ || pread(file_.get(), &head_, sizeof head_, 0) != sizeof head_ || !is_elf() ||
        head_.e_ident[EI_CLASS] != ELFCLASS64) {
      return;
    }
    sections_.resize(head_.e_shnum);
    read_at(file_.get(),
            {reinterpret_cast<char*>(sections_.data()), sections_.size() * sizeof(Elf64_Shdr)},
            head_.e_shoff);
  }

  [[nodiscard]] bool is_elf() const { return std::equal(ELFMAG, &ELFMAG[SELFMAG], head_.e_ident); }

  [[nodiscard]] std::string of_sections() const { return table(head_.e_shstrndx); }

  [[nodiscard]] std::string of_symbols() const {
    const auto symbols = std::ranges::find(sections_, Elf64_Word{SHT_DYNSYM}, &Elf64_Shdr::sh_type);
    return symbols == sections_.end() ? "" : table(symbols->sh_link);
  }

 private:
  [[nodiscard]] std::string table(size_t index) const {
    constexpr std::uint64_t largest_table = 64 << 20;
    if (index >= sections_.size()) return "";
    std::string names(std::min(sections_[index].sh_size, largest_table), '\0');
    read_at(file_.get(), names, sections_[index].sh_offset);
    return names;
  }

  Fd file_;
  Elf64_Ehdr head_{};
  std::vector<Elf64_Shdr> sections_;
};

bool has_name(const std::string& table, const std::string& name) {
  return table.contains(name + '\0');
}

}  // namespace

bool bypasses_c_library(const std::string& path) {
  const ElfNames file(path);
  const std::string sections = file.of_sections();
  return file.is_elf() && (!has_name(sections, ".interp") || has_name(sections, ".go.buildinfo") ||
                           has_name(sections, ".bun"));
}

bool asks_server_for_time(const std::string& path) {
  const std::string symbols = ElfNames(path).of_symbols();
  return has_name(symbols, "GetCurrentTimestamp") ||
         has_name(symbols, "GetCurrentTransactionStartTimestamp") ||
         has_name(symbols, "GetCurrentStatementStartTimestamp");
}

}  // namespace mayfly::probe
