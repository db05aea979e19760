// What joints and contacts share: bodies in lanes, and the update of one row of a constraint.
#include <cstddef>

#include "solver/rows/kernels.h"

#if defined(TAUT_SOLVER_ROWS_ROWS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TAUT_SOLVER_ROWS_ROWS_INL_H_
#undef TAUT_SOLVER_ROWS_ROWS_INL_H_
#else
#define TAUT_SOLVER_ROWS_ROWS_INL_H_
#endif

#include "solver/core/lane_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace taut::HWY_NAMESPACE {

struct Twist {
  Lane3 linear, angular;
};

HWY_INLINE Twist operator+(const Twist& a, const Twist& b) {
  return {a.linear + b.linear, a.angular + b.angular};
}

struct Inertia {
  Real inverse_mass;
  LaneSymmetric inverse;
};

HWY_INLINE Lane3 Scale(const Lane3& a, const Lane3& b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }

// 1 along and about each free axis, and 0 for each locked one.
HWY_INLINE Twist FreeAxes(const LockSet* locks, const uint32_t* rows) {
  std::array<LaneValues, 6> free;
  for (size_t lane = 0; lane < kLanes; ++lane) {
    for (int axis = 0; axis < 3; ++axis) {
      free[axis][lane] = locks[rows[lane]].linear(axis) ? 0 : 1;
      free[3 + axis][lane] = locks[rows[lane]].angular(axis) ? 0 : 1;
    }
  }
  return {{Fill(free[0]), Fill(free[1]), Fill(free[2])},
          {Fill(free[3]), Fill(free[4]), Fill(free[5])}};
}

HWY_INLINE Real CountLocks(const Lane3& free) { return All(3) - (free.x + free.y + free.z); }

HWY_INLINE Twist ToTwist(const Octet& row) { return {ToVector(row.low), ToVector(row.high)}; }
HWY_INLINE Twist GatherTwist(const Addresses& rows) { return ToTwist(GatherEight(rows)); }

HWY_INLINE void ScatterTwist(const Twist& twist, const Addresses& rows) {
  ScatterEight({ToQuad(twist.linear), ToQuad(twist.angular)}, rows);
}

HWY_INLINE Inertia GatherInertia(const Addresses& rows) {
  const auto [low, high] = GatherEight(rows);
  return {high[2], {low[0], low[1], low[2], low[3], high[0], high[1]}};
}

HWY_INLINE Mask HasNewInertia(const Octet& travel_or_pose) {
  return travel_or_pose.low[3] > All(0);
}

HWY_INLINE Lane3 VelocityAt(const Twist& twist, const Lane3& arm) {
  return AddCross(twist.linear, twist.angular, arm);
}

// A constraint's impulse acts on B as it is, and on A reversed. The torque is about the centre.
HWY_INLINE void PushB(const Inertia& b, const Lane3& force, const Lane3& torque, Twist& twist) {
  twist = {Mad(b.inverse_mass, force, twist.linear), Mad(b.inverse, torque, twist.angular)};
}
HWY_INLINE void PushA(const Inertia& a, const Lane3& force, const Lane3& torque, Twist& twist) {
  twist = {Nmad(a.inverse_mass, force, twist.linear), Nmad(a.inverse, torque, twist.angular)};
}

// Acts on B as it is and on A reversed, with each torque about its body's centre.
struct Reaction {
  HWY_INLINE void AddTorque(const Lane3& torque) {
    torque_a = torque_a + torque;
    torque_b = torque_b + torque;
  }

  Lane3 force, torque_a, torque_b;
};

HWY_INLINE Reaction operator-(const Reaction& a, const Reaction& b) {
  return {a.force - b.force, a.torque_a - b.torque_a, a.torque_b - b.torque_b};
}

// Softness in lanes, for rows that only push. A relaxed pass is rigid and has no bias; the template
// spares it the arithmetic.
template <bool kBiased>
struct RowSolver {
  HWY_INLINE RowSolver(const Softness& softness, float substeps_per_second)
      : damping(All(softness.damping)),

        bias_rate(All(softness.bias_rate)),
        max_push(All(softness.damping * Min(softness.max_push_speed, 1e9F))),
        firm_depth(All(softness.firm_depth)),
        inverse_h(All(substeps_per_second)) {}

  HWY_INLINE RowSolver With(Real own_damping, Real own_bias_rate) const {
    RowSolver solver = *this;
    solver.damping = own_damping;
    solver.bias_rate = own_bias_rate;
    return solver;
  }

  // While a row is open it may close by its gap, and no more. Returns the change of impulse that
  // the row asks for, which may be more than it has to give back.
  HWY_INLINE Real Wanted(Real mass, Real velocity, Real gap, Real impulse) const {
    const Mask open = gap > All(kClosedGap);
    Real gain = mass;
    Real closed_offset = All(0);
    if constexpr (kBiased) {
      const Real max_give = bias_rate * firm_depth;
      const Real push = hn::Neg(bias_rate) * gap;
      const Real leak = Nmad(damping, impulse, impulse);
      const Real give = Lesser(leak, mass * Greater(push, max_give));
      // A row that has stopped giving way must take out all the velocity, too.
      gain = Select(hn::Or(open, leak > mass * max_give), mass, mass * damping);
      closed_offset = Lesser(mass * push - give, mass * max_push);
    }
    const Real offset = Select(open, hn::Neg(mass * inverse_h) * gap, closed_offset);
    return Nmad(gain, velocity, offset);
  }

  Real damping, bias_rate, max_push, firm_depth, inverse_h;
};

}  // namespace taut::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TAUT_SOLVER_ROWS_ROWS_INL_H_
