// The fields of a constraint and of each kind, in the form that part_fields.h describes.
#ifndef TAUT_SERVER_SIMULATION_CODEC_CONSTRAINT_FIELDS_H_
#define TAUT_SERVER_SIMULATION_CODEC_CONSTRAINT_FIELDS_H_

#include <variant>

#include "server/simulation/codec/part_fields.h"
#include "taut/constraint.h"

namespace taut::simulation {

void ListFields(BallSocketDef& def, auto& field) { field("anchor", def.anchor); }

void ListFields(HingeDef& def, auto& field) {
  field("anchor", def.anchor);
  field("axis", def.axis);
  field("limit", def.limit);
  ListDrive(def.drive, field);
  field("friction", def.friction);
}

void ListFields(WeldDef& def, auto& field) { field("anchor", def.anchor); }

void ListFields(RagdollDef& def, auto& field) {
  field("anchor", def.anchor);
  field("axis", def.axis);
  field("cone_angle", def.cone_angle);
  field("twist", def.twist);
  field("cone_feel", def.cone_feel);
  field("ellipse", def.ellipse);
  field("reference", def.reference);
  field("axis_b", def.axis_b);
  field("servo", def.servo);
}

void ListFields(PrismaticDef& def, auto& field) {
  field("anchor", def.anchor);
  field("axis", def.axis);
  field("limit", def.limit);
  ListDrive(def.drive, field);
  field("free_twist", def.free_twist);
}

void ListFields(UniversalDef& def, auto& field) {
  field("anchor", def.anchor);
  field("axis", def.axis);
  field("axis_b", def.axis_b);
  field("motor", As<SpinMotor>(def.drive));
  field("servo", As<PoseServo>(def.drive));
}

void ListFields(WheelDef& def, auto& field) {
  field("anchor", def.anchor);
  field("axis", def.axis);
  field("reference", def.reference);
  field("suspension", def.suspension);
  field("travel", def.travel);
  field("steering", def.steering);
  field("motor", def.motor);
  field("brake", def.brake);
}

void ListFields(SixAxisDef& def, auto& field) {
  field("anchor", def.anchor);
  field("axis", def.axis);
  field("reference", def.reference);
  field("along_x", def.along_x);
  field("along_y", def.along_y);
  field("along_z", def.along_z);
  field("about_x", def.about_x);
  field("about_y", def.about_y);
  field("about_z", def.about_z);
}

void ListFields(FixedAngleDef& /*def*/, auto& /*field*/) {}

void ListFields(HingeAngleDef& def, auto& field) {
  field("axis", def.axis);
  field("limit", def.limit);
}

void ListFields(PointOnLineDef& def, auto& field) {
  field("anchor", def.anchor);
  field("axis", def.axis);
  field("anchor_b", def.anchor_b);
  field("limit", def.limit);
}

void ListFields(PointOnPlaneDef& def, auto& field) {
  field("anchor", def.anchor);
  field("axis", def.axis);
  field("anchor_b", def.anchor_b);
  field("limit", def.limit);
}

void ListFields(DistanceLimitDef& def, auto& field) {
  field("anchor", def.anchor);
  field("anchor_b", def.anchor_b);
  field("limit", def.limit);
}

void ListFields(TwistAngleDef& def, auto& field) {
  field("axis", def.axis);
  field("axis_b", def.axis_b);
  field("limit", def.limit);
}

void ListFields(ConeLimitDef& def, auto& field) {
  field("axis", def.axis);
  field("axis_b", def.axis_b);
  field("limit", def.limit);
}

void ListFields(EllipticalConeDef& def, auto& field) {
  field("axis", def.axis);
  field("reference", def.reference);
  field("axis_b", def.axis_b);
  field("ellipse", def.ellipse);
}

void ListFields(SpringDef& def, auto& field) {
  field("anchor", def.anchor);
  field("anchor_b", def.anchor_b);
  field("rest_length", def.rest_length);
  field("feel", def.feel);
}

void ListFields(AngularMotorDef& def, auto& field) {
  field("axis", def.axis);
  field("motor", def.motor);
}

void ListFields(LinearMotorDef& def, auto& field) {
  field("anchor", def.anchor);
  field("axis", def.axis);
  field("anchor_b", def.anchor_b);
  field("motor", def.motor);
}

void ListFields(AngularServoDef& def, auto& field) { field("servo", def.servo); }

void ListFields(TwistServoDef& def, auto& field) {
  field("axis", def.axis);
  field("servo", def.servo);
}

void ListFields(LinearServoDef& def, auto& field) {
  field("anchor", def.anchor);
  field("anchor_b", def.anchor_b);
  field("target", def.target);
  field("max_force", def.max_force);
  field("feel", def.feel);
}

void ListFields(LinearAxisServoDef& def, auto& field) {
  field("anchor", def.anchor);
  field("axis", def.axis);
  field("anchor_b", def.anchor_b);
  field("servo", def.servo);
}

static_assert(std::variant_size_v<JointDef> == 23, "a new kind needs a line below");

void ListFields(ConstraintDef& def, auto& field) {
  field("id", def.id);
  field("body_a", def.body_a);
  field("body_b", def.body_b);
  field("group", def.group);
  field("collide_connected", def.collide_connected);
  field("tag", def.tag);
  field("local_frames", def.local_frames);
  field("linear_feel", def.linear_feel);
  field("angular_feel", def.angular_feel);
  field("break_force", def.break_force);
  field("break_torque", def.break_torque);
  field("enabled", def.enabled);
  field("parent_dominates", def.parent_dominates);
  field("report", def.report);
  field("stabilized", def.stabilized);
  field("accurate", def.accurate);
  field("priority", def.priority);
  field("ball_socket", As<BallSocketDef>(def.joint));
  field("hinge", As<HingeDef>(def.joint));
  field("weld", As<WeldDef>(def.joint));
  field("ragdoll", As<RagdollDef>(def.joint));
  field("prismatic", As<PrismaticDef>(def.joint));
  field("universal", As<UniversalDef>(def.joint));
  field("wheel", As<WheelDef>(def.joint));
  field("six_axis", As<SixAxisDef>(def.joint));
  field("fixed_angle", As<FixedAngleDef>(def.joint));
  field("hinge_angle", As<HingeAngleDef>(def.joint));
  field("point_on_line", As<PointOnLineDef>(def.joint));
  field("point_on_plane", As<PointOnPlaneDef>(def.joint));
  field("distance_limit", As<DistanceLimitDef>(def.joint));
  field("twist_angle", As<TwistAngleDef>(def.joint));
  field("cone_limit", As<ConeLimitDef>(def.joint));
  field("elliptical_cone", As<EllipticalConeDef>(def.joint));
  field("spring", As<SpringDef>(def.joint));
  field("angular_motor", As<AngularMotorDef>(def.joint));
  field("linear_motor", As<LinearMotorDef>(def.joint));
  field("angular_servo", As<AngularServoDef>(def.joint));
  field("twist_servo", As<TwistServoDef>(def.joint));
  field("linear_servo", As<LinearServoDef>(def.joint));
  field("linear_axis_servo", As<LinearAxisServoDef>(def.joint));
}

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_CODEC_CONSTRAINT_FIELDS_H_
