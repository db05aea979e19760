#include "solver/joints/coupling.h"

#include <cmath>
#include <variant>

#include "solver/joints/spline.h"

namespace taut {
namespace {

using enum AtomKind;

constexpr float kShortest = 1e-6F;  // m

class CouplingReader {
 public:
  CouplingReader(const State& state, const Joint& joint, const CoupledPose& a, const CoupledPose& b)
      : state_(state),
        joint_(joint),
        a_(a),
        b_(b),
        axes_a_(ToMatrix(a.rotation * joint.frame_a)),
        axes_b_(ToMatrix(b.rotation * joint.frame_b)) {
    out_.arm_a = Rotate(a.rotation, joint.anchor_a);
    out_.arm_b = Rotate(b.rotation, joint.anchor_b);
    const Vec3 between = state.CenterOf(joint, joint.b) - state.CenterOf(joint, joint.a);
    gap_ = (between + (out_.arm_b - out_.arm_a)) + (b.shift - a.shift);
    first_gap_ = between + (Rotate(state.motions[joint.b].rotation, joint.anchor_b) -
                            Rotate(state.motions[joint.a].rotation, joint.anchor_a));
  }

  const CouplingReading& reading() const { return out_; }

  // Relative to the carrier c:  a . (w_a - w_c) + ratio b . (w_b - w_c) = 0.  The line between the
  // axles turns with the carrier, so that w_c = gap x gap' / |gap|^2, which puts a force on the
  // teeth.
  void operator()(const GearDef& def) {
    const Vec3 torque_a = axes_a_.x, torque_b = def.ratio * axes_b_.x;
    float error = Memory(kProgress).x + Dot(torque_a, a_.turn) + Dot(torque_b, b_.turn);
    Vec3 force;
    if (def.carried && Min(Length(gap_), Length(first_gap_)) > kShortest) {
      force = (1 / LengthSquared(gap_)) * Cross(gap_, torque_a + torque_b);
      const Quat towards = TowardsDirection(first_gap_);
      const Vec3 swing = ToRotationVector(TowardsDirection(Unrotate(towards, gap_)));
      error -= Dot(torque_a + torque_b, Rotate(towards, swing));
    }
    // As the angle of the smaller gear is the larger, the row is scaled to the larger gear's.
    const float scale = 1 / Max(std::fabs(def.ratio), 1);
    out_.RowOf(kGearMesh) = {scale * force, scale * (Cross(out_.arm_a, force) - torque_a),
                             scale * force, scale * (Cross(out_.arm_b, force) + torque_b),
                             scale * error};
    out_.progress = {error, 0, 0};
  }

  // The pinion rolls along the rack:  (t . gap)' = radius a . (w_a - w_b).
  void operator()(const RackAndPinionDef& def) {
    const Vec3 along = axes_b_.x, torque = def.radius * axes_a_.x;
    const Vec3 first_along = ToMatrix(state_.motions[joint_.b].rotation * joint_.frame_b).x;
    const float error = Memory(kProgress).x + (Dot(along, gap_) - Dot(first_along, first_gap_)) +
                        Dot(torque, b_.turn - a_.turn);
    out_.arm_b -= gap_;
    out_.RowOf(kRackMesh) = {along, Cross(out_.arm_a, along) + torque, along,
                             Cross(out_.arm_b, along) + torque, error};
    out_.progress = {error, 0, 0};
  }

  void operator()(const PulleyDef& def) {
    const Vec3 rope_a = (state_.CenterOf(joint_, joint_.a) - def.pulley_a) + a_.shift + out_.arm_a;
    const Vec3 rope_b = (state_.CenterOf(joint_, joint_.b) - def.pulley_b) + b_.shift + out_.arm_b;
    const Vec3 force_a = (-1 / Max(Length(rope_a), kShortest)) * rope_a;
    const Vec3 force_b = (def.ratio / Max(Length(rope_b), kShortest)) * rope_b;
    out_.RowOf(kRope) = {force_a, Cross(out_.arm_a, force_a), force_b, Cross(out_.arm_b, force_b),
                         Length(rope_a) + def.ratio * Length(rope_b)};
  }

  // The frame on the curve is carried along without roll (Bishop 1975).
  void operator()(const PathDef& def) {
    out_.arm_a += gap_;
    const Vec3 local = Unrotate(a_.rotation, out_.arm_a) + state_.bodies[joint_.a].local_center;
    const Spline spline(def.points, def.closed,
                        (joint_.a == kWorldSlot ? joint_.world_anchor : Position{}) + local);
    const float place = PlaceOn(spline);
    const Spline::Sample sample = spline.At(place);
    const float speed = Max(Length(sample.velocity), kShortest);
    const Vec3 tangent =
        Length(sample.velocity) > kShortest ? (1 / speed) * sample.velocity : Vec3{1, 0, 0};
    const Vec3 earlier =
        Memory(kPathNormal) != Vec3{} ? Memory(kPathNormal) : Unrotate(a_.rotation, axes_b_.y);
    const Vec3 normal = earlier - Dot(earlier, tangent) * tangent;
    out_.path_normal = LengthSquared(normal) > 1e-4F ? Normalized(normal) : Perpendicular(tangent);
    out_.progress = {place, 1, 0};

    const Vec3 x = Rotate(a_.rotation, tangent), y = Rotate(a_.rotation, out_.path_normal),
               z = Cross(x, y);
    const Vec3 off = Rotate(a_.rotation, -sample.point);
    const float to_end = static_cast<float>(spline.segments()) - place;
    out_.RowOf(kPathDrive) = Row(x, {}, 0);
    out_.RowOf(kPathEnds) =
        place < to_end ? Row(x, {}, place * speed) : Row(-x, {}, to_end * speed);
    out_.RowOf(kPathY) = Row(y, {}, Dot(off, y));
    out_.RowOf(kPathZ) = Row(z, {}, Dot(off, z));
    if (!def.turns) return;

    // The frame turns by `bend` for each metre.
    const Vec3 bend =
        Rotate(a_.rotation, (1 / (speed * speed)) * Cross(tangent, sample.acceleration));
    const Vec3 tilt = Dot(x, axes_b_.x) > -0.9999F ? Cross(x, axes_b_.x) : y;
    out_.RowOf(kPathRoll) = Row({}, x, Dot(z, axes_b_.y));
    out_.RowOf(kPathTiltY) = Row(-Dot(bend, y) * x, y, Dot(tilt, y));
    out_.RowOf(kPathTiltZ) = Row(-Dot(bend, z) * x, z, Dot(tilt, z));
  }

  void operator()(const auto& /*no_coupling*/) {}

 private:
  Vec3 Memory(AtomKind kind) const {
    uint32_t atom = joint_.first_atom;
    while (state_.atoms[atom].kind != kind) atom = state_.atoms[atom].next;
    return state_.atoms[atom].force;
  }

  CoupledRow Row(const Vec3& force, const Vec3& torque, float value) const {
    return {force, Cross(out_.arm_a, force) + torque, force, Cross(out_.arm_b, force) + torque,
            value};
  }

  // It follows on from where it was, so that a path may cross itself, unless B has left the path.
  float PlaceOn(const Spline& spline) const {
    constexpr float kLeft = 0.25F;  // m
    const Vec3 earlier = Memory(kProgress);
    if (earlier.y == 0) return spline.Nearest();
    const float place =
        spline.NearestTo(Clamp(earlier.x, 0, static_cast<float>(spline.segments())));
    return Length(spline.At(place).point) < kLeft ? place : spline.Nearest();
  }

  const State& state_;
  const Joint& joint_;
  const CoupledPose &a_, &b_;
  const Mat3 axes_a_, axes_b_;
  Vec3 gap_, first_gap_;  // from A's anchor to B's: now, and in the state
  CouplingReading out_;
};

}  // namespace

CouplingReading ReadCoupling(const State& state, uint32_t joint_slot, const CoupledPose& a,
                             const CoupledPose& b) {
  CouplingReader reader(state, state.joints[joint_slot], a, b);
  std::visit(reader, state.joint_defs[joint_slot].joint);
  return reader.reading();
}

CouplingReading ReadCoupling(const State& state, uint32_t joint_slot) {
  const Joint& joint = state.joints[joint_slot];
  return ReadCoupling(state, joint_slot, {.rotation = state.motions[joint.a].rotation},
                      {.rotation = state.motions[joint.b].rotation});
}

float RopeLengthOf(const State& state, const Joint& joint, const PulleyDef& pulley) {
  const CoupledPose a = {.rotation = state.motions[joint.a].rotation};
  const CoupledPose b = {.rotation = state.motions[joint.b].rotation};
  CouplingReader reader(state, joint, a, b);
  reader(pulley);
  return reader.reading().RowOf(kRope).value;
}

}  // namespace taut
