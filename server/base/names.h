#ifndef TAUT_SERVER_BASE_NAMES_H_
#define TAUT_SERVER_BASE_NAMES_H_

#include <algorithm>
#include <cstddef>
#include "absl/strings/ascii.h"
#include "absl/strings/string_view.h"

namespace taut {

inline constexpr size_t kMaxWorldNameBytes = 63;

// Whether `text` can name a world or a token's holder. Such a name is safe in a file's path, a
// header, a log and a terminal.
inline bool IsName(absl::string_view text, size_t max_bytes = kMaxWorldNameBytes) {
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.';
  };
  return !text.empty() && text.size() <= max_bytes && absl::ascii_isalnum(text[0]) &&
         std::all_of(text.begin(), text.end(), allowed);
}

}  // namespace taut

#endif  // TAUT_SERVER_BASE_NAMES_H_
