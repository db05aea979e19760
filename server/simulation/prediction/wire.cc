#include "server/simulation/prediction/wire.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/simulation/save/bounded_parse.h"
#include "server/simulation/save/framing.h"

namespace taut::prediction {
namespace {

uint32_t SealOf(absl::string_view bytes, const google::protobuf::Message& message) {
  return static_cast<uint32_t>(save::Checksum(bytes, save::Checksum(message.GetTypeName(), 0)));
}

}  // namespace

std::string Seal(const google::protobuf::Message& message) {
  static_assert(kSimulationVersion < 256);
  std::string bytes(1, static_cast<char>(kSimulationVersion));
  message.AppendToString(&bytes);
  save::PutNumber(SealOf(bytes, message), bytes);
  return bytes;
}

absl::Status Unseal(absl::string_view field, absl::string_view bytes, size_t max_bytes,
                    google::protobuf::Message& message) {
  TAUT_RETURN_IF_ERROR(CheckCount(field, bytes.size(), max_bytes, "bytes"));
  if (bytes.size() <= sizeof(uint32_t)) return FieldError(field, "is too short");
  absl::string_view body = save::TakeBytes(bytes, bytes.size() - sizeof(uint32_t));
  if (save::TakeNumber<uint32_t>(bytes) != SealOf(body, message))
    return FieldError(field, "is damaged, or is another kind of message");
  if (const uint32_t version = static_cast<uint8_t>(save::TakeBytes(body, 1)[0]);
      version != kSimulationVersion) {
    return FieldError(
        field,
        absl::StrCat("is of simulation version ", version, ", but this is ", kSimulationVersion),
        absl::StatusCode::kFailedPrecondition);
  }
  const absl::Status parsed = save::ParseBounded(body, message);
  return parsed.ok() ? parsed : FieldError(field, parsed.message());
}

void WriteIds(std::span<const BodyId> ids, Numbers& deltas) {
  deltas.Reserve(static_cast<int>(ids.size()));
  BodyId last = 0;
  for (const BodyId id : ids) deltas.Add(id - std::exchange(last, id));
}

absl::StatusOr<std::vector<BodyId>> ReadIds(absl::string_view field, const Numbers& deltas) {
  TAUT_RETURN_IF_ERROR(CheckCount(field, deltas.size(), kMaxHeldBodies, "bodies"));
  std::vector<BodyId> ids;
  BodyId last = 0;
  for (const uint32_t delta : deltas) {
    if (last + delta <= last) return FieldError(field, "ids must ascend from 1");
    ids.push_back(last += delta);
  }
  return ids;
}

std::vector<BodyId> UnionOf(const std::vector<BodyId>& a, const std::vector<BodyId>& b) {
  std::vector<BodyId> ids;
  std::ranges::set_union(a, b, std::back_inserter(ids));
  return ids;
}

std::vector<BodyId> Without(const std::vector<BodyId>& a, const std::vector<BodyId>& b) {
  std::vector<BodyId> ids;
  std::ranges::set_difference(a, b, std::back_inserter(ids));
  return ids;
}

}  // namespace taut::prediction
