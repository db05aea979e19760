// What packets, feedback and cursors have in common as bytes.
#ifndef TAUT_SERVER_SIMULATION_PREDICTION_WIRE_H_
#define TAUT_SERVER_SIMULATION_PREDICTION_WIRE_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "taut/store/v1/packet.pb.h"
#include "taut/types.h"

namespace taut::prediction {

// docs/netcode.md lists these.
inline constexpr size_t kMaxPacketBytes = 32 << 20;
inline constexpr size_t kMaxFeedbackBytes = 1 << 20;
inline constexpr size_t kMaxCursorBytes = 16 << 20;
// That one predictor holds.
inline constexpr size_t kMaxHeldBodies = 1 << 14;
inline constexpr size_t kMaxHeldInputs = 1 << 16;
inline constexpr size_t kMaxHeldShapes = 1 << 16;
// That a predictor keeps while one before them is missing, and that a cursor keeps to send again.
inline constexpr size_t kMaxKeptPackets = 64;
// That one packet confirms. After a longer silence a whole state is cheaper.
inline constexpr uint64_t kMaxTicksInAPacket = 64;
// From the confirmed tick to the last that is predicted.
inline constexpr uint64_t kMaxTicksAhead = 256;

using Numbers = google::protobuf::RepeatedField<uint32_t>;

// The simulation version, the message and a checksum, which also tells the three types apart.
std::string Seal(const google::protobuf::Message& message);
// Errors name `field`. FAILED_PRECONDITION for another simulation version.
absl::Status Unseal(absl::string_view field, absl::string_view bytes, size_t max_bytes,
                    google::protobuf::Message& message);

// Of ids that ascend from 1.
void WriteIds(std::span<const BodyId> ids, Numbers& deltas);
absl::StatusOr<std::vector<BodyId>> ReadIds(absl::string_view field, const Numbers& deltas);

// Both lists ascend, and so does the result.
std::vector<BodyId> UnionOf(const std::vector<BodyId>& a, const std::vector<BodyId>& b);
std::vector<BodyId> Without(const std::vector<BodyId>& a, const std::vector<BodyId>& b);

}  // namespace taut::prediction

#endif  // TAUT_SERVER_SIMULATION_PREDICTION_WIRE_H_
