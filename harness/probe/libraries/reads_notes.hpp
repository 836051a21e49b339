#pragma once

#include <dirent.h>
#include <sys/syscall.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>

#include "probe/libraries/reads_log.hpp"
#include "probe/libraries/stand_in.hpp"

// How the library `reads` describes a call. All but note_listing() may run between vfork and exec,
// so they allocate nothing. They leave errno as it was.

namespace mayfly::probe {
namespace {

LogHead* the_log = nullptr;
std::array<char, PATH_MAX> unlogged_folder{};

/// Not through the library's own stand-in, which would log it.
template <typename... Arguments>
long system_call(long number, Arguments... arguments) {
  static long (*known)(long, ...) = nullptr;
  return next_function(known, "syscall")(number, arguments...);
}

void note(Action action, std::string_view text = {}, std::int64_t number = 0) {
  if (the_log != nullptr) the_log->add({.action = action, .number = number}, text);
}

class KeptErrno {
 public:
  KeptErrno() = default;
  KeptErrno(const KeptErrno&) = delete;
  KeptErrno& operator=(const KeptErrno&) = delete;
  ~KeptErrno() { errno = code_; }

 private:
  int code_ = errno;
};

/// A path as the *at calls take it, made absolute. Links and ".." stay as they were given.
class FullPath {
 public:
  FullPath(int folder, const char* path) {
    long length = 0;
    if (path[0] != '/' && folder == AT_FDCWD) {
      length = system_call(SYS_getcwd, text_.data(), PATH_MAX) - 1;
    } else if (path[0] != '/') {
      std::array<char, 32> link{};
      std::snprintf(link.data(), link.size(), "/proc/self/fd/%d", folder);
      length = system_call(SYS_readlinkat, AT_FDCWD, link.data(), text_.data(), PATH_MAX);
    }
    const size_t rest = strnlen(path, PATH_MAX);
    if (length < 0) return;
    if (length > 0 && rest > 0) text_[length++] = '/';
    std::memcpy(&text_[length], path, rest);
    size_ = length + rest;
  }

  /// Empty if the folder is gone or is no folder, so that the call is about to fail.
  [[nodiscard]] std::string_view text() const { return {text_.data(), size_}; }

  [[nodiscard]] bool is_logged() const {
    const std::string_view folder = unlogged_folder.data();
    return size_ > 0 && (folder.empty() || !text().starts_with(folder) || text().contains("/.."));
  }

 private:
  std::array<char, 2 * PATH_MAX + 1> text_;
  size_t size_ = 0;
};

FileState state_at(int folder, const char* path) {
  struct stat status{};
  const bool found = system_call(SYS_newfstatat, folder, path, &status, AT_EMPTY_PATH) == 0;
  return found ? FileState::of(status) : FileState();
}

void note_path(Action action, int folder, const char* path, std::int64_t number = 0) {
  // An empty path means the descriptor itself, which was logged when it was opened.
  if (the_log == nullptr || path == nullptr || path[0] == '\0') return;
  const KeptErrno kept;
  const FullPath full(folder, path);
  if (!full.is_logged()) return;
  the_log->add({.action = action, .number = number, .state = state_at(folder, path)}, full.text());
}

void note_open(int folder, const char* path, long flags) {
  const bool only_writes = (flags & O_ACCMODE) == O_WRONLY;
  if ((flags & O_TRUNC) != 0) {
    note_path(Action::replace, folder, path);
  } else if (only_writes && (flags & O_APPEND) != 0) {
    note_path(Action::append, folder, path);
  } else {
    if ((flags & O_CREAT) != 0) note_path(Action::create, folder, path);
    if (!only_writes) note_path(Action::read, folder, path);
  }
}

void note_stream(const char* path, const char* mode) {
  const int access = std::strchr(mode, '+') != nullptr ? O_RDWR : O_WRONLY;
  note_open(AT_FDCWD, path,
            mode[0] == 'r'   ? O_RDONLY
            : mode[0] == 'w' ? O_TRUNC
                             : access | O_CREAT | O_APPEND);
}

template <typename Result, typename... Arguments>
Result call_python(const char* name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_DEFAULT, name))(arguments...);
}

/// Python lists every folder of its search path, the project's own among them. Only modules matter
/// in such a list, and to know that spares a rebuild for each report or log that is saved there.
bool is_python_importing() {
  const void* has_python = dlsym(RTLD_DEFAULT, "PyEval_GetFrame");
  if (has_python == nullptr || call_python<int>("Py_IsInitialized") == 0 ||
      call_python<void*>("PyGILState_GetThisThreadState") == nullptr) {
    return false;
  }
  const int lock = call_python<int>("PyGILState_Ensure");
  bool is_import = false;
  if (void* frame = call_python<void*>("PyEval_GetFrame")) {
    void* code = call_python<void*>("PyObject_GetAttrString", frame, "f_code");
    void* description = call_python<void*>("PyObject_Repr", code);
    const auto* text = call_python<const char*>("PyUnicode_AsUTF8", description);
    const auto has = [&](const char* part) { return std::strstr(text, part) != nullptr; };
    is_import = text != nullptr && has("importlib") && (has(" _fill_cache ") || has(" children "));
    call_python<void>("Py_DecRef", description);
    call_python<void>("Py_DecRef", code);
  }
  call_python<void>("PyGILState_Release", lock);
  return is_import;
}

/// An empty `path` is the open folder itself.
void note_listing(int folder, const char* path) {
  if (the_log == nullptr) return;
  const KeptErrno kept;
  const FullPath full(folder, path);
  if (!full.is_logged() || full.text().starts_with("/proc/")) return;
  const FileState state = state_at(folder, path);
  if (state.type != S_IFDIR) return note_path(Action::look, folder, path);

  char* text = nullptr;
  size_t size = 0;
  FILE* names = open_memstream(&text, &size);
  if (names == nullptr) return note(Action::unseen, "opendir");
  std::fwrite(full.text().data(), 1, full.text().size(), names);
  const long file = system_call(SYS_openat, folder, path[0] == '\0' ? "." : path, O_CLOEXEC);
  alignas(dirent64) std::array<char, 8192> entries;
  for (long end = 0;
       (end = system_call(SYS_getdents64, file, entries.data(), entries.size())) > 0;) {
    for (long at = 0; at < end;) {
      const auto* entry = reinterpret_cast<const dirent64*>(&entries[at]);
      std::fprintf(names, "%c%s", '\0', entry->d_name);
      at += entry->d_reclen;
    }
  }
  system_call(SYS_close, file);
  std::fclose(names);
  the_log->add(
      {.action = is_python_importing() ? Action::list_modules : Action::list, .state = state},
      {text, size});
  std::free(text);
}

}  // namespace
}  // namespace mayfly::probe
