#include "snapshot/encoding.hpp"

#include <unistd.h>

#include <algorithm>
#include <tuple>

#include "base/strings.hpp"

namespace mayfly::snapshot {

namespace {

// A structured binding stops compiling when its struct gains a field, so none can be forgotten.

auto fields(Ingredient& value) {
  auto& [kind, step, digest, label] = value;
  return std::tie(kind, step, digest, label);
}

auto fields(Read& value) {
  auto& [kind, path, digest, own_names] = value;
  return std::tie(kind, path, digest, own_names);
}

auto fields(Variable& value) {
  auto& [name, digest] = value;
  return std::tie(name, digest);
}

auto fields(StepReads& value) {
  auto& [step, folder, script_folder, reads, variables, named_variables] = value;
  return std::tie(step, folder, script_folder, reads, variables, named_variables);
}

auto fields(ClockReading& value) {
  auto& [at, step, label] = value;
  return std::tie(at, step, label);
}

auto fields(Provenance& value) {
  auto& [summary, made_at, project, ingredients, reads, is_complete, clock] = value;
  return std::tie(summary, made_at, project, ingredients, reads, is_complete, clock);
}

auto fields(DatabaseImage& value) {
  auto& [name, folder, description, template_name, template_failure, undo_analyze] = value;
  return std::tie(name, folder, description, template_name, template_failure, undo_analyze);
}

auto fields(BlankPassword& value) {
  auto& [verifier, roles_file] = value;
  return std::tie(verifier, roles_file);
}

auto fields(Seeded& value) {
  auto& [version, is_idle, recycles, why_clone, blank_password, databases, left_empty,
         survives_restart, leaves_session] = value;
  return std::tie(version, is_idle, recycles, why_clone, blank_password, databases, left_empty,
                  survives_restart, leaves_session);
}

auto fields(Manifest& value) {
  auto& [provenance, seeded] = value;
  return std::tie(provenance, seeded);
}

auto fields(Snapshot::File& value) {
  auto& [path, size, chunks] = value;
  return std::tie(path, size, chunks);
}

auto fields(Snapshot::Index& value) {
  auto& [manifest, folders, files] = value;
  return std::tie(manifest, folders, files);
}

/// Walks a value field by field, and has `Stream` read or write each. One walk serves both
/// directions, so they cannot disagree.
template <typename Stream, typename Value>
void transfer(Stream& stream, Value& value) {
  if constexpr (requires { fields(value); }) {
    std::apply([&](auto&... field) { (transfer(stream, field), ...); }, fields(value));
  } else if constexpr (requires { value.has_value(); }) {
    bool present = value.has_value();
    transfer(stream, present);
    if (present) transfer(stream, value ? *value : value.emplace());
  } else if constexpr (requires { value.resize(0); }) {
    value.resize(stream.count(value.size()));
    using Item = typename Value::value_type;
    if constexpr (std::is_trivially_copyable_v<Item>) {
      stream.bytes(value.data(), value.size() * sizeof(Item));
    } else {
      for (auto& item : value) transfer(stream, item);
    }
  } else {
    static_assert(std::is_trivially_copyable_v<Value>);
    stream.bytes(&value, sizeof value);
  }
}

struct Writer {
  void bytes(const void* data, size_t size) { text.append(static_cast<const char*>(data), size); }

  size_t count(size_t items) {
    bytes(&items, sizeof items);
    return items;
  }

  std::string text;
};

struct Reader {
  void bytes(void* data, size_t size) {
    if (size > text.size()) throw DamagedSnapshot("it is cut short");
    text.remove_prefix(text.copy(static_cast<char*>(data), size));
  }

  size_t count(size_t items) {
    bytes(&items, sizeof items);
    if (items > text.size()) throw DamagedSnapshot("it is cut short");
    return items;
  }

  std::string_view text;
};

std::string read_checked_index(int file) {
  std::string head(magic.size(), '\0');
  read_at(file, head, 0);
  if (head != magic) throw DamagedSnapshot("it has another format");
  Footer footer;
  Reader{read_tail(file, sizeof footer)}.bytes(&footer, sizeof footer);
  const auto end = static_cast<std::uint64_t>(lseek(file, 0, SEEK_END)) - sizeof footer;
  // The bound keeps a damaged offset from making this read a whole large file.
  constexpr std::uint64_t largest_index = 256 << 20;
  if (footer.index_offset < magic.size() || footer.index_offset > end ||
      end - footer.index_offset > largest_index) {
    throw DamagedSnapshot("it is cut short");
  }
  std::string text(end - footer.index_offset, '\0');
  read_at(file, text, footer.index_offset);
  if (digest_of(text) != footer.index_digest) {
    throw DamagedSnapshot("its list of files fails its checksum");
  }
  return text;
}

void check_path(const std::string& path) {
  if (path.starts_with('/') || path.starts_with("..") || path.contains("/..")) {
    throw DamagedSnapshot("it names a file outside the data directory");
  }
}

}  // namespace

std::string encode_index(Snapshot::Index index, std::uint64_t offset) {
  Writer writer;
  transfer(writer, index);
  const Footer footer{offset, digest_of(writer.text)};
  writer.bytes(&footer, sizeof footer);
  return std::move(writer.text);
}

std::string encode_provenance(Provenance provenance) {
  Writer writer{std::string(magic)};
  transfer(writer, provenance);
  return std::move(writer.text);
}

Provenance decode_provenance(std::string_view text) {
  if (!text.starts_with(magic)) throw DamagedSnapshot("it has another format");
  Reader reader{text.substr(magic.size())};
  Provenance provenance;
  transfer(reader, provenance);
  return provenance;
}

Snapshot::Index read_index(int file) {
  const std::string text = read_checked_index(file);
  Reader reader{text};
  Snapshot::Index index;
  transfer(reader, index);
  for (const auto& folder : index.folders) check_path(folder);
  for (const auto& entry : index.files) {
    check_path(entry.path);
    if (entry.chunks.size() != (entry.size + Snapshot::chunk_size - 1) / Snapshot::chunk_size) {
      throw DamagedSnapshot("it is cut short");
    }
  }
  return index;
}

}  // namespace mayfly::snapshot
