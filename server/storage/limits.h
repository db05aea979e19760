// docs/durability.md explains these.
#ifndef TAUT_SERVER_STORAGE_LIMITS_H_
#define TAUT_SERVER_STORAGE_LIMITS_H_

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace taut::storage {

inline constexpr size_t kJournalWriters = 8;
inline constexpr uint64_t kTicksPerCheckpoint = 600;
inline constexpr size_t kBytesPerCheckpoint = 8 << 20;  // of entries
inline constexpr size_t kMaxJournalBacklogBytes = 32 << 20;
inline constexpr std::chrono::milliseconds kMaxCommitDelay(50);  // when no reply waits
inline constexpr std::chrono::milliseconds kMinRetryDelay(250);

inline constexpr std::chrono::seconds kFileCheckInterval(3);

}  // namespace taut::storage

#endif  // TAUT_SERVER_STORAGE_LIMITS_H_
