// Debian's static libraries read this flag, which glibc has had only since 2.32. Zero means that
// there may be threads, so they always count references atomically.
extern "C" {
char __libc_single_threaded = 0;  // NOLINT: glibc chose the name and the type.
}
