// From the API's messages to the solver's values, where MessageReader alone is not enough.
#ifndef TAUT_SERVER_SIMULATION_CODEC_DECODE_H_
#define TAUT_SERVER_SIMULATION_CODEC_DECODE_H_

#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "server/simulation/codec/numbers.h"
#include "taut/body.h"
#include "taut/errors.h"
#include "taut/step.h"
#include "taut/v1/command.pb.h"
#include "taut/v1/settings.pb.h"

namespace taut::simulation {

// For messages that are decoded by hand: queries and meshes, for speed, and commands that have no
// struct. It keeps the first error, which the caller checks before using any result.
class Decoder {
 public:
  const absl::Status& status() const { return status_; }
  void Fail(const absl::Status& status) { status_.Update(status); }

  float Number(absl::string_view field, double value) {
    return RoundToFloat(field, value, status_);
  }
  Vec3 Vector(absl::string_view field, const v1::Vec3& v);
  // Of a message with a field called "rotation".
  template <typename Message>
  Quat RotationOf(const Message& message) {
    return message.has_rotation() ? Rotation(message.rotation()) : Quat{};
  }

  // Runs `decode`, whose errors name fields within `field`.
  template <typename Function>
  auto Nested(absl::string_view field, Function decode) {
    const bool was_ok = status_.ok();
    auto result = decode();
    if (was_ok && !status_.ok()) status_ = Within(field, status_);
    return result;
  }
  // The same for each of a list. The path is spelled out only on failure: a mesh has millions of
  // points.
  template <typename Message, typename Function>
  auto Each(absl::string_view field, const google::protobuf::RepeatedPtrField<Message>& messages,
            Function decode) {
    std::vector<decltype(decode(messages[0]))> result;
    result.reserve(messages.size());
    for (int i = 0; i < messages.size() && status_.ok(); ++i) {
      result.push_back(decode(messages[i]));
      if (!status_.ok()) status_ = Within(field, i, status_);
    }
    return result;
  }

 private:
  Quat Rotation(const v1::Quat& q);

  absl::Status status_;
};

inline Position PositionOf(const v1::Vec3& point) { return {point.x(), point.y(), point.z()}; }

// Its preset gives the defaults.
absl::StatusOr<WorldSettings> DecodeSettings(const v1::WorldSettings& settings);
absl::StatusOr<Load> DecodeLoad(const v1::ApplyForce& command);
absl::StatusOr<Load> DecodeLoad(const v1::ApplyImpulse& command);

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_CODEC_DECODE_H_
