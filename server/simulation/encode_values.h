// The solver's plain values in the messages of math.proto.
#ifndef TAUT_SERVER_SIMULATION_ENCODE_VALUES_H_
#define TAUT_SERVER_SIMULATION_ENCODE_VALUES_H_

#include "server/simulation/numbers.h"
#include "taut/types.h"
#include "taut/v1/math.pb.h"

namespace taut::simulation {

inline void Set(const Position& point, v1::Vec3* out) {
  out->set_x(point.x);
  out->set_y(point.y);
  out->set_z(point.z);
}

inline void Set(const Vec3& v, v1::Vec3* out) {
  Set(Position{Widen(v.x), Widen(v.y), Widen(v.z)}, out);
}

inline void Set(const Quat& rotation, v1::Quat* out) {
  out->set_x(Widen(rotation.x));
  out->set_y(Widen(rotation.y));
  out->set_z(Widen(rotation.z));
  out->set_w(Widen(rotation.w));
}

inline void Set(const Symmetric3& inertia, v1::Inertia* out) {
  out->set_xx(Widen(inertia.xx));
  out->set_yy(Widen(inertia.yy));
  out->set_zz(Widen(inertia.zz));
  out->set_xy(Widen(inertia.xy));
  out->set_xz(Widen(inertia.xz));
  out->set_yz(Widen(inertia.yz));
}

// What a Contact and an EventContact share.
void SetTouch(const auto& contact, auto* out) {
  Set(contact.point, out->mutable_point());
  Set(contact.normal, out->mutable_normal());
  out->set_part(contact.part);
  out->set_other_part(contact.other_part);
  out->set_material(contact.material);
  out->set_other_material(contact.other_material);
}

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_ENCODE_VALUES_H_
