// The fields of the parts that constraints share. Each list pairs a struct's members with the
// fields of its message, by calling `field` with a name and a member, and serves both decoding and
// encoding.
#ifndef TAUT_SERVER_SIMULATION_CODEC_PART_FIELDS_H_
#define TAUT_SERVER_SIMULATION_CODEC_PART_FIELDS_H_

#include "taut/constraint.h"

namespace taut::simulation {

// One alternative of a variant, which is one field of a oneof.
template <typename Type, typename Variant>
struct Alternative {
  Variant& variant;
};

template <typename Type, typename Variant>
Alternative<Type, Variant> As(Variant& variant) {
  return {variant};
}

void ListFields(Vec3& def, auto& field) {
  field("x", def.x);
  field("y", def.y);
  field("z", def.z);
}

void ListFields(Position& def, auto& field) {
  field("x", def.x);
  field("y", def.y);
  field("z", def.z);
}

void ListFields(Quat& def, auto& field) {
  field("x", def.x);
  field("y", def.y);
  field("z", def.z);
  field("w", def.w);
}

void ListFields(Frame& def, auto& field) {
  field("position", def.position);
  field("rotation", def.rotation);
}

void ListFields(LocalFrames& def, auto& field) {
  field("a", def.a);
  field("b", def.b);
}

void ListFields(Factors& def, auto& field) {
  field("tau", def.tau);
  field("damping", def.damping);
}

void ListFields(Compliance& def, auto& field) {
  field("softness", def.softness);
  field("bias", def.bias);
}

void ListFields(Oscillator& def, auto& field) {
  field("frequency", def.frequency);
  field("damping_ratio", def.damping_ratio);
}

void ListFields(Elasticity& def, auto& field) {
  field("stiffness", def.stiffness);
  field("damping", def.damping);
}

void ListFields(Feel& def, auto& field) {
  field("factors", As<Factors>(def));
  field("compliance", As<Compliance>(def));
  field("oscillator", As<Oscillator>(def));
  field("elasticity", As<Elasticity>(def));
}

void ListFields(Limit& def, auto& field) {
  field("min", def.min);
  field("max", def.max);
  field("feel", def.feel);
}

void ListFields(Ellipse& def, auto& field) {
  field("min_along", def.min_along);
  field("max_along", def.max_along);
  field("min_across", def.min_across);
  field("max_across", def.max_across);
  field("feel", def.feel);
}

void ListFields(Motor& def, auto& field) {
  field("velocity", def.velocity);
  field("max_force", def.max_force);
}

void ListFields(Servo& def, auto& field) {
  field("target", def.target);
  field("max_force", def.max_force);
  field("feel", def.feel);
}

void ListFields(SpinMotor& def, auto& field) {
  field("velocity", def.velocity);
  field("max_torque", def.max_torque);
}

void ListFields(PoseServo& def, auto& field) {
  field("target", def.target);
  field("max_torque", def.max_torque);
  field("feel", def.feel);
}

// A drive has no message of its own: its oneof is in its parent.
void ListDrive(Drive& drive, auto& field) {
  field("motor", As<Motor>(drive));
  field("servo", As<Servo>(drive));
}

void ListFields(AxisDef& def, auto& field) {
  field("limit", def.limit);
  ListDrive(def.drive, field);
}

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_CODEC_PART_FIELDS_H_
