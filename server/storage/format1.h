// Format 1 differs from format 2 only in its head.
#ifndef TAUT_SERVER_STORAGE_FORMAT1_H_
#define TAUT_SERVER_STORAGE_FORMAT1_H_

#include <optional>
#include "absl/status/statusor.h"
#include "server/storage/database.h"
#include "server/storage/world_file.h"

namespace taut::storage {

// Empty if it is damaged.
absl::StatusOr<std::optional<WorldFile::Head>> ReadFormat1Head(Database& database);

inline constexpr char kDropFormat1Head[] = "DROP TABLE head; DROP TABLE IF EXISTS tenure;";

}  // namespace taut::storage

#endif  // TAUT_SERVER_STORAGE_FORMAT1_H_
