// A manifold that turns with its bodies, as turning.h describes, with one to a lane.
#if defined(TAUT_SOLVER_CONTACTS_TURNING_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TAUT_SOLVER_CONTACTS_TURNING_INL_H_
#undef TAUT_SOLVER_CONTACTS_TURNING_INL_H_
#else
#define TAUT_SOLVER_CONTACTS_TURNING_INL_H_
#endif

#include <array>

#include "solver/contacts/manifold_builder.h"
#include "solver/contacts/turning.h"
#include "solver/rows/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace taut::HWY_NAMESPACE {

// The fields of Manifold that say where it is.
struct ManifoldLanes {
  HWY_INLINE static ManifoldLanes From(const Addresses& manifolds) {
    const auto [normal, tangent] = GatherEight(manifolds, offsetof(Manifold, normal));
    const auto [arm_a, arm_b] = GatherEight(manifolds, offsetof(Manifold, arm_a));
    const auto [lever1, lever2] = GatherEight(manifolds, offsetof(Manifold, lever1));
    return {ToVector(normal),
            ToVector(tangent),
            ToVector(arm_a),
            ToVector(arm_b),
            lever1,
            lever2,
            Gather(manifolds, offsetof(Manifold, separation))};
  }

  Lane3 normal, tangent, arm_a, arm_b;
  Quad lever1, lever2, separation;
};

// A ManifoldLanes, to be read one lane at a time.
class SpilledManifolds {
 public:
  HWY_INLINE SpilledManifolds(const ManifoldLanes& lanes, uint32_t count)
      : normal_(Spill(FiniteOrZero(lanes.normal))),
        tangent_(Spill(FiniteOrZero(lanes.tangent))),
        arm_a_(Spill(FiniteOrZero(lanes.arm_a))),
        arm_b_(Spill(FiniteOrZero(lanes.arm_b))) {
    for (uint32_t i = 0; i < count; ++i) {
      points_[i] =
          Spill(FiniteOrZero(Lane3{lanes.lever1[i], lanes.lever2[i], lanes.separation[i]}));
    }
  }

  void CopyTo(Manifold& manifold, size_t lane) const {
    manifold.normal = normal_[lane];
    manifold.tangent = tangent_[lane];
    manifold.arm_a = arm_a_[lane];
    manifold.arm_b = arm_b_[lane];
    for (uint32_t i = 0; i < manifold.count; ++i) {
      manifold.lever1[i] = points_[i].x[lane];
      manifold.lever2[i] = points_[i].y[lane];
      manifold.separation[i] = points_[i].z[lane];
    }
  }

 private:
  SpilledVectors normal_, tangent_, arm_a_, arm_b_;
  std::array<SpilledVectors, kMaxManifoldPoints> points_;
};

// What a rotation adds to a vector. It is exactly zero for a body that has not turned, however long
// the vector.
HWY_INLINE Lane3 Swing(const LaneQuat& q, const Lane3& v) {
  const Lane3 t = Cross(q.v, v + v);
  return AddCross(q.w * t, q.v, t);
}

HWY_INLINE Lane3 UnitOr(const Lane3& v, const Lane3& fallback) {
  const Real squared = Dot(v, v);
  return Select(squared > All(1e-6F), (All(1) / hn::Sqrt(squared)) * v, fallback);
}

// One body's anchors. Each is core + along * radial + across * (axis x radial) + rounding * normal,
// where only the core spins with the body.
class Anchors {
 public:
  struct Place {
    Lane3 arm;   // from the centre of mass
    Lane3 move;  // of that arm, from where the manifold had it
    Lane3 core;
  };

  // `outward` is 1 for A and -1 for B.
  HWY_INLINE void Load(const Addresses& records, size_t offset, float outward, const Lane3& normal,
                       const std::array<Lane3, kMaxManifoldPoints>& arms, uint32_t count) {
    const auto [rotation, center] = GatherEight(records, offset);
    const auto [axis, radial] = GatherEight(records, offset + offsetof(TurningRecord::Side, axis));
    inverse_rotation_ = ToQuat(rotation);
    rounding_ = All(outward) * center[3];
    axis_ = ToVector(axis);
    tilted_ = axis[3];
    radial_ = ToVector(radial);
    reach_ = radial[3];
    any_cylinder_ = Any(Dot(axis_, axis_) > All(0));
    const Lane3 sideways = Cross(axis_, radial_);
    for (uint32_t i = 0; i < count; ++i) {
      Point& point = points_[i];
      point.arm = arms[i];
      point.along = Dot(arms[i] - ToVector(center), radial_);
      point.across = Dot(arms[i] - ToVector(center), sideways);
      point.core = Nmad(rounding_, normal,
                        Nmad(point.along, radial_, Nmad(point.across, sideways, arms[i])));
    }
  }

  HWY_INLINE Mask Misses(const Lane3& arm) const { return Dot(arm, arm) > reach_ * reach_; }
  HWY_INLINE LaneQuat TurnTo(const LaneQuat& rotation) const {
    return rotation * inverse_rotation_;
  }

  HWY_INLINE std::array<Place, kMaxManifoldPoints> At(const LaneQuat& turn, const Lane3& normal,
                                                      const Lane3& normal_change,
                                                      uint32_t count) const {
    std::array<Place, kMaxManifoldPoints> places;
    for (uint32_t i = 0; i < count; ++i) {
      const Lane3 swing = Swing(turn, points_[i].core);
      places[i].core = points_[i].core + swing;
      places[i].move = Mad(rounding_, normal_change, swing);
    }
    if (any_cylinder_) {
      const Lane3 axis = axis_ + Swing(turn, axis_);
      const Lane3 kept = UnitOr(Nmad(Dot(radial_, axis), axis, radial_), radial_);
      const Lane3 radial =
          Select(tilted_ > All(0), UnitOr(Nmad(Dot(normal, axis), axis, normal), kept), kept);
      const Lane3 along = radial - radial_;
      const Lane3 across = Cross(axis, radial) - Cross(axis_, radial_);
      for (uint32_t i = 0; i < count; ++i) {
        places[i].move =
            Mad(points_[i].along, along, Mad(points_[i].across, across, places[i].move));
      }
    }
    for (uint32_t i = 0; i < count; ++i) places[i].arm = points_[i].arm + places[i].move;
    return places;
  }

 private:
  struct Point {
    Lane3 arm, core;
    Real along, across;
  };

  LaneQuat inverse_rotation_;
  Real rounding_, tilted_, reach_;
  Lane3 axis_, radial_;
  bool any_cylinder_;
  std::array<Point, kMaxManifoldPoints> points_;
};

class TurningManifold {
 public:
  HWY_INLINE void Load(const Addresses& manifolds, const Addresses& records, uint32_t count) {
    const ManifoldLanes start = ManifoldLanes::From(manifolds);
    const auto [edge, offset] = GatherEight(records, offsetof(TurningRecord, edge));
    normal_ = start.normal;
    tangent_ = start.tangent;
    separation_ = start.separation;
    edge_ = ToVector(edge);
    opens_ = edge[3];
    closes_ = offset[3];
    carriers_ = Gather(records, offsetof(TurningRecord, carriers));
    const Real thickness = Gather(manifolds, offsetof(Manifold, thickness))[0];
    bearing_depth_ = Lesser(All(kBearingShare) * thickness, All(kBearingDepth));
    const Real gap = Dot(ToVector(offset), normal_);
    slide_ = Nmad(gap, normal_, ToVector(offset));

    // The points lie in the face that gives the normal, and at their own heights on the other body.
    const Real face_of_b = carriers_[1] * carriers_[3];
    const Lane3 bitangent = Cross(normal_, tangent_);
    std::array<Lane3, kMaxManifoldPoints> arms_a, arms_b;
    for (uint32_t i = 0; i < count; ++i) {
      const Lane3 aside = Nmad(start.lever2[i], tangent_, start.lever1[i] * bitangent);
      const Real height = Select(IsOn(i), separation_[i] - gap, All(0));
      arms_a[i] = Nmad(face_of_b * height, normal_, start.arm_a + aside);
      arms_b[i] = Mad((All(1) - face_of_b) * height, normal_, start.arm_b + aside);
    }
    a_.Load(records, offsetof(TurningRecord, a), 1, normal_, arms_a, count);
    b_.Load(records, offsetof(TurningRecord, b), -1, normal_, arms_b, count);
  }

  // `shift` is B's since the tick began, less A's. The coming sub-step will turn the bodies by
  // about `step_a` and `step_b`.
  HWY_INLINE ManifoldLanes At(const LaneQuat& rotation_a, const LaneQuat& rotation_b,
                              const Lane3& shift, const Lane3& step_a, const Lane3& step_b,
                              float seconds, uint32_t count) const {
    const LaneQuat turn_a = a_.TurnTo(rotation_a);
    const LaneQuat turn_b = b_.TurnTo(rotation_b);
    const Lane3 tangent = Carried(tangent_, 0, turn_a, turn_b);
    const Lane3 edge = Carried(edge_, 2, turn_a, turn_b);
    const Lane3 turned = UnitOr(Cross(tangent, edge), normal_);
    const Lane3 moved = Cross(tangent, edge) - Cross(tangent_, edge_);
    const Lane3 normal = Select(Dot(moved, moved) > All(0), turned, normal_);
    const auto on_a = a_.At(turn_a, normal, normal - normal_, count);
    const auto on_b = b_.At(turn_b, normal, normal - normal_, count);

    // Along an edge that one body carries, the other body's anchor says where they touch.
    const Real inverse_sine = InverseOrZero(Dot(Cross(tangent, edge), normal));
    const Lane3 along_tangent = (carriers_[1] * inverse_sine) * Cross(edge, normal);
    const Lane3 along_edge = (carriers_[3] * inverse_sine) * Cross(normal, tangent);
    ManifoldLanes now = {.normal = normal,
                         .tangent = UnitOr(Nmad(Dot(tangent, normal), normal, tangent), tangent_)};
    // The rows take a corner along a straight line, but it curves away, by Dot(bend, core). An open
    // point gets that much more room, or a near miss would be a hit.
    const Lane3 bend_a =
        (All(0.5F) * (carriers_[0] - All(1))) * Cross(step_a, Cross(step_a, normal));
    const Lane3 bend_b =
        (All(0.5F) * (All(1) - carriers_[1])) * Cross(step_b, Cross(step_b, normal));
    std::array<Lane3, kMaxManifoldPoints> arms_a, arms_b;
    for (uint32_t i = 0; i < count; ++i) {
      const Real start = Select(IsOn(i), separation_[i], All(0));
      const Lane3 between = Mad(start, normal_, slide_) + (shift + (on_b[i].move - on_a[i].move));
      const Real separation = Dot(between, normal);
      const Lane3 back = Mad(Dot(between, along_tangent), tangent, Dot(between, along_edge) * edge);
      arms_b[i] = on_b[i].arm - back;
      arms_a[i] = on_a[i].arm + (Nmad(separation, normal, between) - back);
      const Real bend = Greater(Dot(bend_a, on_a[i].core) + Dot(bend_b, on_b[i].core), All(0));
      const Real room = Select(separation > All(kClosedGap), bend, All(0));
      const Mask passed =
          hn::And(closes_ < All(seconds), hn::Or(a_.Misses(arms_a[i]), b_.Misses(arms_b[i])));
      const Mask away = hn::Or(opens_ > All(seconds), passed);
      now.separation[i] =
          Select(IsOn(i), Select(away, All(kOff), separation + room), separation_[i]);
    }
    SetArms(arms_a, arms_b, count, now);
    return now;
  }

 private:
  // A point this far away is unused, or has been turned off.
  static constexpr float kOff = 5e3F;  // m

  HWY_INLINE Mask IsUsed(uint32_t point) const {
    return separation_[point] != All(Manifold::kUnused);
  }
  HWY_INLINE Mask IsOn(uint32_t point) const { return separation_[point] < All(kOff); }

  HWY_INLINE Lane3 Carried(const Lane3& v, size_t first, const LaneQuat& a,
                           const LaneQuat& b) const {
    const Mask by_a = carriers_[first] > All(0);
    const LaneQuat turn = {Select(by_a, a.v, b.v), Select(by_a, a.w, b.w)};
    return Mad(carriers_[first] + carriers_[first + 1], Swing(turn, v), v);
  }

  // The middle is weighted as in BuildManifold. Unused points have no weight.
  HWY_INLINE void SetArms(const std::array<Lane3, kMaxManifoldPoints>& arms_a,
                          const std::array<Lane3, kMaxManifoldPoints>& arms_b, uint32_t count,
                          ManifoldLanes& now) const {
    Real deepest = All(kOff);  // so that it does not matter how many unused points the bundle has
    for (uint32_t i = 0; i < count; ++i) deepest = Lesser(deepest, now.separation[i]);
    deepest = Greater(deepest, All(0));
    Real total = All(0);
    Lane3 sum_a = Zero3(), sum_b = Zero3();
    for (uint32_t i = 0; i < count; ++i) {
      const Real share = All(1) - (now.separation[i] - deepest) / bearing_depth_;
      const Real weight = Lesser(Greater(share, All(kLeastBearing)), All(1));
      total = Select(IsUsed(i), total + weight, total);
      sum_a = Select(IsUsed(i), Mad(weight, arms_a[i] - arms_a[0], sum_a), sum_a);
      sum_b = Select(IsUsed(i), Mad(weight, arms_b[i] - arms_b[0], sum_b), sum_b);
    }
    now.arm_a = Mad(All(1) / total, sum_a, arms_a[0]);
    now.arm_b = Mad(All(1) / total, sum_b, arms_b[0]);
    const Lane3 bitangent = Cross(now.normal, now.tangent);
    for (uint32_t i = 0; i < count; ++i) {
      now.lever1[i] = Select(IsUsed(i), Dot(arms_b[i] - now.arm_b, bitangent), All(0));
      now.lever2[i] = Select(IsUsed(i), Dot(now.arm_b - arms_b[i], now.tangent), All(0));
    }
  }

  Anchors a_, b_;
  Lane3 normal_, tangent_, edge_, slide_;
  Quad separation_, carriers_;
  Real opens_, closes_, bearing_depth_;
};

// Two bodies that turn as one accelerate apart at their point of contact by this much. Friction
// aims half a sub-step along it, at the chord, or a rider would spiral off a turntable.
HWY_INLINE Lane3 RiderAcceleration(const Lane3& spin_a, const Lane3& spin_b, const Lane3& arm_a,
                                   const Lane3& arm_b) {
  const Real greater = Greater(Dot(spin_a, spin_a), Dot(spin_b, spin_b));
  const Real shared = Greater(Dot(spin_a, spin_b), All(0)) * InverseOrZero(greater);
  return shared * Cross(spin_a, Cross(spin_b, arm_b - arm_a));
}

}  // namespace taut::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TAUT_SOLVER_CONTACTS_TURNING_INL_H_
