#include "client/import/mimic_joints.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "Eigen/Geometry"
#include "client/import/errors.h"

namespace taut::importer {
namespace {

constexpr double kPinionRadius = 0.05;  // in the file's units

// How a joint moves its other body, seen from the carrier that it shares with a second joint.
struct Axle {
  int body = 0;
  bool slides = false;
  Point anchor, axis;
  double rate = 0;  // along `axis`, for each unit of the leader; positive
};

Axle AxleOf(const GearedJoint& geared, int carrier, const Model& model) {
  const RigidJoint& joint = model.joints[geared.joint];
  const bool is_parent = joint.body_a == carrier;
  const double sign = is_parent == (geared.factor > 0) ? 1 : -1;
  return {is_parent ? joint.body_b : joint.body_a, joint.properties.has_prismatic(),
          joint.frame_b.translation, sign * joint.frame_a.linear.col(0), std::abs(geared.factor)};
}

Transform FrameOf(const Axle& axle) {
  const Point across = axle.axis.unitOrthogonal();
  Transform frame = {.translation = axle.anchor};
  frame.linear << axle.axis, across, axle.axis.cross(across);
  return frame;
}

v1::Constraint& AddCoupling(const std::string& name, const Axle& a, const Axle& b, Model& model) {
  RigidJoint& joint =
      model.joints.emplace_back(RigidJoint{name, a.body, b.body, FrameOf(a), FrameOf(b)});
  joint.properties.set_collide_connected(true);
  return joint.properties;
}

// A carried gear tells how its carrier turns from the line between its anchors, which says nothing
// of a turn about that line. So the anchors slide along their axles until the line is square to the
// sum of the gear's torques. Axles that share a line cannot do that.
bool PlaceAnchors(Axle& a, Axle& b, double ratio) {
  const Point torque = a.axis + ratio * b.axis;
  if (torque.norm() < 1e-6) return true;
  const bool a_slides = std::abs(a.axis.dot(torque)) > std::abs(b.axis.dot(torque));
  Axle &sliding = a_slides ? a : b, &other = a_slides ? b : a;
  for (int attempt = 0; attempt < 2; ++attempt) {
    sliding.anchor +=
        (other.anchor - sliding.anchor).dot(torque) / sliding.axis.dot(torque) * sliding.axis;
    if ((a.anchor - b.anchor).norm() > 1e-3) return true;
    other.anchor += kPinionRadius * other.axis;
  }
  return false;
}

// Nothing ties two slides directly, so a light and weightless pinion on the carrier drives both.
Axle AddPinion(const std::string& name, int carrier, const Axle& a, const Axle& b, Model& model) {
  const auto mass_of = [&](int body) {
    const v1::Body& properties = model.bodies[body].properties;
    return properties.has_mass() ? properties.mass() : 1.0;
  };
  const double mass = std::max(0.1 * std::min(mass_of(a.body), mass_of(b.body)), 1e-5);
  Axle pinion = {static_cast<int>(model.bodies.size()), false, (a.anchor + b.anchor) / 2,
                 a.axis.unitOrthogonal(), std::max(a.rate, b.rate) / kPinionRadius};
  RigidBody& body =
      model.bodies.emplace_back(RigidBody{.name = name + " pinion", .pose = FrameOf(pinion)});
  body.properties.set_motion(v1::MOTION_DYNAMIC);
  body.properties.set_mass(mass);
  body.properties.set_gravity_scale(0);
  body.inertia = mass * kPinionRadius * kPinionRadius * Eigen::Matrix3d::Identity();
  model.joints.push_back({body.name, carrier, pinion.body, body.pose, body.pose});
  model.joints.back().properties.mutable_hinge();
  return pinion;
}

bool Tie(const GearedJoint& first, const GearedJoint& second, double scale, Model& model) {
  const RigidJoint &one = model.joints[first.joint], &two = model.joints[second.joint];
  const auto has = [&](int body) { return body == two.body_a || body == two.body_b; };
  if (!has(one.body_a) && !has(one.body_b)) return false;
  const int carrier = has(one.body_a) ? one.body_a : one.body_b;
  const std::string name = two.name + " mimic";
  Axle a = AxleOf(first, carrier, model), b = AxleOf(second, carrier, model);
  const auto add_rack = [&](const Axle& pinion, const Axle& rack) {
    AddCoupling(name, pinion, rack, model)
        .mutable_rack_and_pinion()
        ->set_radius(scale * rack.rate / pinion.rate);
  };
  if (a.slides && b.slides) {
    const Axle pinion = AddPinion(name, carrier, a, b, model);
    add_rack(pinion, a);
    add_rack(pinion, b);
  } else if (a.slides || b.slides) {
    a.slides ? add_rack(b, a) : add_rack(a, b);
  } else {
    const double ratio = -a.rate / b.rate;
    const bool carried = model.bodies[carrier].IsDynamic();
    if (carried && !PlaceAnchors(a, b, ratio)) return false;
    v1::Gear& gear = *AddCoupling(name, a, b, model).mutable_gear();
    gear.set_ratio(ratio);
    gear.set_carried(carried);
  }
  return true;
}

}  // namespace

void TieMimicJoints(std::span<const GearedJoint> family, double scale, Model& model) {
  // Each group of joints that can reach each other is tied, even if it cannot reach the leader.
  std::vector<GearedJoint> loose(family.begin(), family.end());
  while (!loose.empty()) {
    std::vector<GearedJoint> tied = {loose[0]};
    loose.erase(loose.begin());
    for (size_t i = 0; i < tied.size(); ++i) {
      std::vector<GearedJoint> left;
      for (const GearedJoint& joint : loose)
        (Tie(tied[i], joint, scale, model) ? tied : left).push_back(joint);
      loose = std::move(left);
    }
    if (loose.empty()) return;
    model.notes.Add("joint ", Quoted(model.joints[loose[0].joint].name), " does not mimic ",
                    Quoted(model.joints[family[0].joint].name),
                    ": no gear can tie them, as they have no link in common, or share an axle");
  }
}

}  // namespace taut::importer
