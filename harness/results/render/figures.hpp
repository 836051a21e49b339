#pragma once

#include <string>

// Numbers as the reports write them, whatever the locale.

namespace mayfly::results {

/// "0.42 ms", "38 ms", "3.21 s", "12.5 min".
std::string format_seconds(double seconds);

/// "12,345".
std::string format_count(double count);

/// "1 round", "1,000 rounds".
std::string count_of(double count, const std::string& noun);

/// "1.25x".
std::string format_factor(double factor);

/// The size of a share, without its sign: "0.4%", "12%".
std::string format_share(double share);

}  // namespace mayfly::results
