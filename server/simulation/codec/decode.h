// From the API's messages to the solver's definitions.
#ifndef TAUT_SERVER_SIMULATION_CODEC_DECODE_H_
#define TAUT_SERVER_SIMULATION_CODEC_DECODE_H_

#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "server/simulation/errors.h"
#include "server/simulation/prefabs/compiled_prefab.h"
#include "taut/authoring.h"
#include "taut/body.h"
#include "taut/constraint.h"
#include "taut/group.h"
#include "taut/step.h"
#include "taut/types.h"
#include "taut/v1/command.pb.h"

namespace taut::simulation {

// Fills in defaults and rounds doubles to floats. It keeps the first number that does not survive
// the rounding as its status, which the caller checks before using any result. Ranges are the
// solver's to check.
class Decoder {
 public:
  const absl::Status& status() const { return status_; }

  void Fail(const absl::Status& status) { status_.Update(status); }

  float Number(absl::string_view field, double value, absl::string_view component = "");
  Vec3 Vector(absl::string_view field, const v1::Vec3& vector);
  // Of a message with a field called "rotation".
  template <typename Message>
  Quat RotationOf(const Message& message) {
    return message.has_rotation() ? Rotation(message.rotation()) : Quat{};
  }

  // Runs `decode`, whose errors name fields within `field`.
  template <typename Function>
  auto Part(absl::string_view field, Function decode) {
    const bool was_ok = status_.ok();
    auto result = decode();
    if (was_ok) status_ = Within(field, status_);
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

  BodyDef Decode(const v1::Body& body);
  ConstraintDef Decode(const v1::Constraint& constraint);
  GroupDef Decode(const v1::Group& group);
  WorldSettings Decode(const v1::WorldSettings& settings);
  Load Decode(const v1::ApplyForce& command);
  Load Decode(const v1::ApplyImpulse& command);
  MassOptimization Decode(const v1::OptimizeMass& command);
  InertiaOptimization Decode(const v1::OptimizeInertia& command);
  RadialImpulse Decode(const v1::RadialImpulse& command);
  CharacterInput Decode(const v1::CharacterInput& command);
  SpawnDef Decode(const v1::Spawn& command);

 private:
  Quat Rotation(const v1::Quat& rotation);
  Symmetric3 Inertia(const v1::Inertia& inertia);
  CharacterProperties Character(const v1::CharacterProperties& character);
  BodyProperties Properties(const v1::Body& body);

  absl::Status status_;
};

Position Decode(const v1::Vec3& point);
Projection Decode(v1::Projection projection, Projection if_unspecified);

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_CODEC_DECODE_H_
