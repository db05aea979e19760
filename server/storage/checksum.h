#ifndef TAUT_SERVER_STORAGE_CHECKSUM_H_
#define TAUT_SERVER_STORAGE_CHECKSUM_H_

#include <xxhash.h>
#include <cstdint>
#include "absl/strings/string_view.h"

namespace taut::storage {

// Of 63 bits, since SQLite's numbers are signed.
inline uint64_t Checksum(absl::string_view a, absl::string_view b) {
  return XXH3_64bits_withSeed(a.data(), a.size(), XXH3_64bits(b.data(), b.size())) >> 1;
}

}  // namespace taut::storage

#endif  // TAUT_SERVER_STORAGE_CHECKSUM_H_
