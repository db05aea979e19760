// The solver's plain values in the messages of math.proto.
#ifndef TAUT_SERVER_SIMULATION_CODEC_ENCODE_VALUES_H_
#define TAUT_SERVER_SIMULATION_CODEC_ENCODE_VALUES_H_

#include "server/simulation/codec/numbers.h"
#include "taut/types.h"
#include "taut/v1/math.pb.h"

namespace taut::simulation {

inline void Set(const Position& point, v1::Vec3* out) {
  out->set_x(point.x);
  out->set_y(point.y);
  out->set_z(point.z);
}

inline void Set(const Vec3& v, v1::Vec3* out) {
  Set(Position{ShortestDouble(v.x), ShortestDouble(v.y), ShortestDouble(v.z)}, out);
}

inline void Set(const Quat& rotation, v1::Quat* out) {
  out->set_x(ShortestDouble(rotation.x));
  out->set_y(ShortestDouble(rotation.y));
  out->set_z(ShortestDouble(rotation.z));
  out->set_w(ShortestDouble(rotation.w));
}

inline void Set(const Symmetric3& inertia, v1::Inertia* out) {
  out->set_xx(ShortestDouble(inertia.xx));
  out->set_yy(ShortestDouble(inertia.yy));
  out->set_zz(ShortestDouble(inertia.zz));
  out->set_xy(ShortestDouble(inertia.xy));
  out->set_xz(ShortestDouble(inertia.xz));
  out->set_yz(ShortestDouble(inertia.yz));
}

// What a Contact and an EventContact share.
void SetContactPoint(const auto& contact, auto* out) {
  Set(contact.point, out->mutable_point());
  Set(contact.normal, out->mutable_normal());
  out->set_part(contact.part);
  out->set_other_part(contact.other_part);
  out->set_material(contact.material);
  out->set_other_material(contact.other_material);
}

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_CODEC_ENCODE_VALUES_H_
