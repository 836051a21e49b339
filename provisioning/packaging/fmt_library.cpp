// Debian has no static fmt, and using its headers alone would compile all of it for every folder.
// This compiles it once.

#include <fmt/format-inl.h>

#include <locale>

namespace internals = fmt::detail;

template internals::locale_ref::locale_ref(const std::locale&);
template std::locale internals::locale_ref::get<std::locale>() const;
template char internals::decimal_point_impl<char>(locale_ref);
template internals::thousands_sep_result<char> internals::thousands_sep_impl<char>(locale_ref);
template internals::dragonbox::decimal_fp<float> internals::dragonbox::to_decimal(float) noexcept;
template internals::dragonbox::decimal_fp<double> internals::dragonbox::to_decimal(double) noexcept;
template void internals::buffer<char>::append(const char*, const char*);
template void internals::vformat_to(buffer<char>&, fmt::string_view, fmt::format_args, locale_ref);
