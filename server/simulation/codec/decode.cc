#include "server/simulation/codec/decode.h"

#include "server/simulation/codec/message_reader.h"
#include "taut/presets.h"

namespace taut::simulation {
namespace {

absl::StatusOr<Load> AtPoint(const auto& command, Load load, const Decoder& decoder) {
  TAUT_RETURN_IF_ERROR(decoder.status());
  if (command.has_point()) load.point = PositionOf(command.point());
  return load;
}

}  // namespace

Vec3 Decoder::Vector(absl::string_view field, const v1::Vec3& v) {
  return Nested(field, [&] {
    return Vec3{Number("x", v.x()), Number("y", v.y()), Number("z", v.z())};
  });
}

Quat Decoder::Rotation(const v1::Quat& q) {
  return {Number("rotation.x", q.x()), Number("rotation.y", q.y()), Number("rotation.z", q.z()),
          Number("rotation.w", q.w())};
}

absl::StatusOr<WorldSettings> DecodeSettings(const v1::WorldSettings& settings) {
  static_assert(EncodeEnum(Preset::kRigid) == v1::Preset_MAX);
  if (settings.restitution_threshold() == kAutomaticThreshold) {
    return FieldError("restitution_threshold",
                      "must not be negative; leave it out for the default");
  }
  return Decode(settings, WithPreset(DecodeEnum(settings.preset(), Preset::kBalanced)));
}

absl::StatusOr<Load> DecodeLoad(const v1::ApplyForce& command) {
  Decoder decoder;
  return AtPoint(
      command,
      {decoder.Vector("force", command.force()), decoder.Vector("torque", command.torque())},
      decoder);
}

absl::StatusOr<Load> DecodeLoad(const v1::ApplyImpulse& command) {
  Decoder decoder;
  return AtPoint(command,
                 {decoder.Vector("impulse", command.impulse()),
                  decoder.Vector("angular_impulse", command.angular_impulse())},
                 decoder);
}

}  // namespace taut::simulation
