// What saves and recordings share: a file begins with a magic string and a format version, its
// numbers are little-endian, and its pieces have seeded XXH3 checksums.
#ifndef TAUT_SERVER_SIMULATION_SAVE_FRAMING_H_
#define TAUT_SERVER_SIMULATION_SAVE_FRAMING_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "taut/assert.h"

namespace taut::save {

struct FileKind {
  absl::string_view magic;      // kMagicBytes of them
  absl::string_view name;       // for errors
  uint32_t format_version = 0;  // the newest that this program reads
};

inline constexpr size_t kMagicBytes = 8, kPreambleBytes = kMagicBytes + sizeof(uint32_t);
inline constexpr size_t kChecksumBytes = sizeof(uint64_t);

// The magic string and the version.
std::string Preamble(const FileKind& kind, uint32_t format_version);
// INVALID_ARGUMENT if `bytes` are of another kind of file.
absl::Status CheckMagic(const FileKind& kind, absl::string_view bytes);
// False for what is not a regular file, so that nothing is taken from a pipe.
bool BeginsAs(const FileKind& kind, const std::string& path);
// FAILED_PRECONDITION for a newer format, and DATA_LOSS for version 0.
absl::Status CheckFormatVersion(const FileKind& kind, uint32_t format_version);

// The seed ties a piece to its place in the file, so one that is lost, repeated or moved fails.
uint64_t Checksum(absl::string_view bytes, uint64_t seed);

template <typename Number>
void PutNumber(Number value, std::string& bytes) {
  for (size_t i = 0; i < sizeof(Number); ++i) bytes += static_cast<char>(value >> (8 * i));
}

// Both remove what they return from the front of `bytes`. The caller has checked that it is there.
inline absl::string_view TakeBytes(absl::string_view& bytes, size_t count) {
  TAUT_ASSERT(count <= bytes.size());
  const absl::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

template <typename Number>
Number TakeNumber(absl::string_view& bytes) {
  const absl::string_view taken = TakeBytes(bytes, sizeof(Number));
  Number value = 0;
  for (size_t i = sizeof(Number); i-- > 0;) value = value << 8 | static_cast<uint8_t>(taken[i]);
  return value;
}

}  // namespace taut::save

#endif  // TAUT_SERVER_SIMULATION_SAVE_FRAMING_H_
