#include "server/storage/format1.h"
#include <string>
#include "absl/strings/str_cat.h"
#include "server/storage/checksum.h"
#include "taut/errors.h"

namespace taut::storage {

// The lease and the hold are in a table `tenure`, which exists only if the world ever had either,
// and keeps its last row after both are gone. The head's checksum covers that row while it counts.
absl::StatusOr<std::optional<WorldFile::Head>> ReadFormat1Head(Database& database) {
  using Row = Database::Row;
  WorldFile::Head head;
  std::optional<uint64_t> checksum;
  TAUT_RETURN_IF_ERROR(
      database.Run("SELECT revision, clock, checksum FROM head", {}, [&](const Row& row) {
        head = {row.Number(0), {static_cast<v1::Clock>(static_cast<int>(row.Number(1)))}};
        checksum = row.Number(2);
        return absl::OkStatus();
      }));
  const std::string revision = absl::StrCat(head.revision);
  const std::string clock = absl::StrCat(static_cast<int>(head.metadata.clock));
  if (checksum == Checksum(revision, clock)) return head;

  Metadata& metadata = head.metadata;
  TAUT_RETURN_IF_ERROR(
      database.Run("SELECT lease_seconds, hold FROM tenure", {}, [&](const Row& row) {
        metadata.lease_seconds = static_cast<uint32_t>(row.Number(0));
        metadata.hold = std::string(row.Bytes(1));
        return absl::OkStatus();
      }));
  const std::string all = absl::StrCat(clock, " ", metadata.lease_seconds, " ", metadata.hold);
  return checksum == Checksum(revision, all) ? std::optional(head) : std::nullopt;
}

}  // namespace taut::storage
