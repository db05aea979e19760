// Integration, with one body to a lane.
#include <cstddef>

#include "solver/core/dispatch.h"
#include "solver/rows/kernels.h"
#include "solver/rows/locks.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solver/rows/body_kernels.cc"
#include "hwy/foreach_target.h"
#include "solver/rows/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace taut::HWY_NAMESPACE {
namespace {

struct BodyLanes {
  LaneQuat rotation;
  Twist travel;
  Twist unconstrained;  // the velocity before this sub-step's impulses
  Twist kick;           // what gravity and forces add in a sub-step
  Real linear_kept, angular_kept;
  LaneQuat principal_axes;
  LaneAxes axes;  // principal, along world axes
  Lane3 inverse_moments;
  Real inverse_mass;
  Lane3 moments;   // principal, scaled so that the least is 1
  Lane3 euler;     // h (I_y - I_z) / I_x and its cycles
  bool has_locks;  // in any lane; if not, `free` is not set
  Twist free;
};

// exp(-rate * h), to second order.
HWY_INLINE Real ShareKept(Real rate, Real h) {
  const Real x = rate * h;
  return All(1) / Mad(x, Mad(x, All(0.5F), All(1)), All(1));
}

HWY_INLINE Lane3 Limited(const Lane3& v, float limit) {
  const Real squared = Dot(v, v);
  const Mask over = squared > All(limit * limit);
  return Any(over) ? Select(over, (All(limit) / hn::Sqrt(squared)) * v, v) : v;
}

HWY_INLINE Real TwiceEnergy(const Lane3& moments, const Lane3& w) {
  return Dot(moments, {w.x * w.x, w.y * w.y, w.z * w.z});
}

HWY_INLINE Mask Uneven(const BodyLanes& body) { return Dot(body.euler, body.euler) > All(0); }

// Euler's equations by the implicit midpoint rule, which keeps both the energy and the size of the
// angular momentum. A few fixed-point rounds solve it, and a last scaling makes the energy exact
// even at spins where they do not converge.
//
// `held` is what constraints are expected to add. Half of it goes in first, or a rotor held off its
// principal axis would lose energy in every sub-step. Just after an impact the expectation is far
// too large, so it is believed only while it is small beside the spin.
HWY_INLINE Lane3 Precessed(const BodyLanes& body, const Lane3& spin, const Lane3& held) {
  const Mask uneven = Uneven(body);
  if (!Any(uneven)) return spin;
  const LaneAxes& axes = body.axes;
  const Mask believed = Dot(held, held) < All(1.0F / 16) * Dot(spin, spin);
  const Lane3 start = Unrotate(axes, Select(believed, Mad(All(0.5F), held, spin), spin));
  Lane3 middle = start;
  for (int round = 0; round < 3; ++round) {
    const Lane3 change = {body.euler.x * middle.y * middle.z, body.euler.y * middle.z * middle.x,
                          body.euler.z * middle.x * middle.y};
    middle = Limited(Mad(All(0.5F), change, start), 2 * limits::kMaxSpin);
  }
  const Lane3 end = middle + (middle - start);
  const Real energy = TwiceEnergy(body.moments, end);
  const Real scale = hn::Sqrt(TwiceEnergy(body.moments, start) / energy);
  // Adding only the change keeps the rounding of the two rotations from building up.
  return Select(hn::And(uneven, energy > All(1e-20F)), spin + Rotate(axes, scale * end - start),
                spin);
}

// The spin that is left once a lock has cancelled its own part. Only a body with two free axes can
// need it: one with fewer counts as even, since its inertia about a fixed axis is constant.
HWY_INLINE Lane3 Locked(const BodyLanes& body, const Lane3& spin) {
  const Lane3 axis = All(Splat(1)) - body.free.angular;
  const Lane3 response = Rotate(body.axes, Scale(body.inverse_moments, Unrotate(body.axes, axis)));
  const Lane3 left = Nmad(Dot(axis, spin) / Dot(axis, response), response, spin);
  return Select(hn::And(Uneven(body), Dot(axis, axis) > All(0)), Scale(body.free.angular, left),
                spin);
}

// A lock does no work, so the energy that it takes from the precession is put back.
HWY_INLINE Lane3 PrecessedWithLocks(const BodyLanes& body, const Lane3& spin, const Lane3& held) {
  const Lane3 end = Locked(body, Precessed(body, spin, held));
  const Real energy = TwiceEnergy(body.moments, Unrotate(body.axes, end));
  const Real scale = hn::Sqrt(TwiceEnergy(body.moments, Unrotate(body.axes, spin)) / energy);
  const Mask locked = hn::And(Uneven(body), CountLocks(body.free.angular) > All(0));
  return Select(hn::And(locked, energy > All(1e-20F)), scale * end, end);
}

HWY_INLINE Twist Unconstrained(const BodyLanes& body, const Twist& velocity, const Lane3& held) {
  const Lane3 spin =
      Limited(body.angular_kept * (velocity.angular + body.kick.angular), limits::kMaxSpin);
  return {Limited(body.linear_kept * (velocity.linear + body.kick.linear), limits::kMaxSpeed),
          body.has_locks ? PrecessedWithLocks(body, spin, held) : Precessed(body, spin, held)};
}

// R diag(d) R^T.
HWY_INLINE LaneSymmetric AlongWorldAxes(const LaneAxes& r, const Lane3& d) {
  const LaneAxes scaled = {d.x * r.x, d.y * r.y, d.z * r.z};
  const Lane3 x = Rotate(scaled, {r.x.x, r.y.x, r.z.x});
  const Lane3 y = Rotate(scaled, {r.x.y, r.y.y, r.z.y});
  const Lane3 z = Rotate(scaled, {r.x.z, r.y.z, r.z.z});
  return {x.x, y.y, z.z, x.y, x.z, y.z};
}

HWY_INLINE void SetMoments(const Lane3& inverse, Real h, BodyLanes& body) {
  const Real largest = Greater(inverse.x, Greater(inverse.y, inverse.z));
  const Mask turns = largest > All(0);
  const Lane3 m = Select(turns, {largest / inverse.x, largest / inverse.y, largest / inverse.z},
                         {All(1), All(1), All(1)});
  body.moments = m;
  body.euler = h * Lane3{(m.y - m.z) / m.x, (m.z - m.x) / m.y, (m.x - m.y) / m.z};
}

HWY_INLINE void StorePose(const BodyRows& rows, uint32_t row, const BodyLanes& body,
                          Mask new_inertia) {
  const Lane3& shift = body.travel.linear;
  const Quad flagged = {shift.x, shift.y, shift.z, Select(new_inertia, All(1), All(0))};
  ScatterEight({flagged, ToQuad(body.travel.angular)}, RowsFrom(rows.travel + row));
  ScatterEight({flagged, ToQuad(body.rotation)}, RowsFrom(rows.pose + row));
}

HWY_INLINE void StoreInertia(const Addresses& rows, const BodyLanes& body, const LaneSymmetric& i) {
  ScatterEight({{i.xx, i.yy, i.zz, i.xy}, {i.xz, i.yz, body.inverse_mass, body.inverse_mass}},
               rows);
}

HWY_INLINE void LockInertia(const BodyRows& rows, uint32_t first_row) {
  for (uint32_t row = first_row; row < first_row + kLanes; ++row) {
    rows.mass[row].inverse_inertia = LockAxes(rows.mass[row].inverse_inertia, rows.locks[row]);
  }
}

HWY_INLINE void LoadLocks(const SolveContext& context, uint32_t first_row, BodyLanes& body) {
  body.has_locks = false;
  if (context.rows.locks == nullptr) return;
  std::array<uint32_t, kLanes> rows;
  for (uint32_t lane = 0; lane < kLanes; ++lane) {
    const uint32_t row = rows[lane] = first_row + lane;
    context.rows.locks[row] = context.state->bodies[context.rows.slots[row]].locks;
    body.has_locks |= context.rows.locks[row].any();
  }
  if (body.has_locks) body.free = FreeAxes(context.rows.locks, rows.data());
}

// An impulse applied through an inertia that the body has turned away from adds energy, by about
// angle^2 times the ratio of its moments. Where that matters, this turns the inertia too, and
// restates the warm start so that it still stands for the same impulse. Returns those lanes.
HWY_INLINE Mask TurnInertia(const BodyRows& rows, uint32_t row, const Lane3& spin,
                            Real half_angle_squared, BodyLanes& body) {
  constexpr float kNotable = 2.5e-5F;
  const Mask uneven = Uneven(body);
  if (!Any(uneven)) return uneven;
  const LaneAxes before = body.axes;
  body.axes = ToAxes(body.rotation * body.principal_axes);
  const Lane3& m = body.moments;
  const Mask stale =
      hn::And(uneven, half_angle_squared * Greater(m.x, Greater(m.y, m.z)) > All(kNotable));
  if (!Any(stale)) return stale;

  const Lane3 change = Unrotate(before, spin - body.unconstrained.angular);
  const Lane3 impulse =
      Unrotate(body.axes, Rotate(before, {m.x * change.x, m.y * change.y, m.z * change.z}));
  Lane3 restated = Rotate(body.axes, {impulse.x / m.x, impulse.y / m.y, impulse.z / m.z});
  if (body.has_locks) restated = Locked(body, restated);
  body.unconstrained.angular = Select(stale, spin - restated, body.unconstrained.angular);

  const Addresses masses = RowsFrom(rows.mass + row);
  const LaneSymmetric old = GatherInertia(masses).inverse;
  const LaneSymmetric now = AlongWorldAxes(body.axes, body.inverse_moments);
  StoreInertia(masses, body,
               {Select(stale, now.xx, old.xx), Select(stale, now.yy, old.yy),
                Select(stale, now.zz, old.zz), Select(stale, now.xy, old.xy),
                Select(stale, now.xz, old.xz), Select(stale, now.yz, old.yz)});
  if (body.has_locks) LockInertia(rows, row);
  return stale;
}

// Also does the first sub-step's Accelerate.
void Load(const SolveContext& context, uint32_t first_row, uint32_t end_row, std::byte* lanes) {
  const State& state = *context.state;
  const BodyRows& rows = context.rows;
  const Real h = All(context.h);
  auto* body = reinterpret_cast<BodyLanes*>(lanes);
  for (uint32_t row = first_row; row < end_row; row += kLanes, ++body) {
    const Addresses models = AddressesOf(state.bodies.data(), rows.slots + row);
    const Addresses motions = AddressesOf(state.motions.data(), rows.slots + row);
    const auto [inverse, principal_axes] = GatherEight(models, offsetof(Body, inverse_moments));
    const Quad scalars = Gather(models, offsetof(Body, linear_damping));
    const Real inverse_mass = inverse[3];
    const Real gravity_scale = scalars[2];
    body->rotation = ToQuat(Gather(motions, offsetof(BodyMotion, rotation)));
    body->principal_axes = ToQuat(principal_axes);
    body->travel = {Zero3(), Zero3()};
    body->linear_kept = ShareKept(scalars[0], h);
    body->angular_kept = ShareKept(scalars[1], h);
    LoadLocks(context, row, *body);
    Lane3 precessing = ToVector(inverse);
    if (body->has_locks) {
      precessing = Select(CountLocks(body->free.angular) > All(1), Zero3(), precessing);
    }
    SetMoments(precessing, h, *body);
    StorePose(rows, row, *body, hn::FirstN(RealTag(), 0));

    body->axes = ToAxes(body->rotation * body->principal_axes);
    body->inverse_moments = ToVector(inverse);
    body->inverse_mass = inverse_mass;

    LaneSymmetric i = AlongWorldAxes(body->axes, body->inverse_moments);
    StoreInertia(RowsFrom(rows.mass + row), *body, i);
    if (body->has_locks) {
      LockInertia(rows, row);
      i = GatherInertia(RowsFrom(rows.mass + row)).inverse;
    }

    const Lane3 force = ToVector(Gather(motions, offsetof(BodyMotion, force)));
    const Lane3 torque = ToVector(Gather(motions, offsetof(BodyMotion, torque)));
    body->kick = {h * Mad(inverse_mass, force, gravity_scale * All(state.settings.gravity)),
                  h * (i * torque)};
    if (body->has_locks) body->kick.linear = Scale(body->free.linear, body->kick.linear);

    const Twist velocity = {ToVector(Gather(motions, offsetof(BodyMotion, linear_velocity))),
                            ToVector(Gather(motions, offsetof(BodyMotion, angular_velocity)))};
    ScatterTwist(velocity, RowsFrom(rows.start_velocity + row));
    const Lane3 held = h * ToVector(Gather(motions, offsetof(BodyMotion, held_spin)));
    body->unconstrained = Unconstrained(*body, velocity, held);
    ScatterTwist(body->unconstrained, RowsFrom(rows.velocity + row));
  }
}

// A warm start applies every accumulated impulse again. Their sum on a body is just what the
// constraints changed in the last sub-step, so it is added here, with no pass over the constraints.
void Accelerate(const SolveContext& context, uint32_t first_row, uint32_t end_row,
                std::byte* lanes) {
  auto* body = reinterpret_cast<BodyLanes*>(lanes);
  for (uint32_t row = first_row; row < end_row; row += kLanes, ++body) {
    const Addresses rows = RowsFrom(context.rows.velocity + row);
    const Twist velocity = GatherTwist(rows);
    const Twist last = body->unconstrained;
    const Twist next = Unconstrained(*body, velocity, velocity.angular - last.angular);
    body->unconstrained = next;
    ScatterTwist({next.linear + (velocity.linear - last.linear),
                  next.angular + (velocity.angular - last.angular)},
                 rows);
  }
}

void ReadFreeVelocity(TwistRow* rows, uint32_t first_row, uint32_t end_row, std::byte* lanes) {
  const auto* body = reinterpret_cast<const BodyLanes*>(lanes);
  for (uint32_t row = first_row; row < end_row; row += kLanes, ++body) {
    ScatterTwist(body->unconstrained, RowsFrom(rows + row));
  }
}

// The change is no constraint's, so it stays out of the warm start.
HWY_INLINE void AddFreeVelocity(const Twist& change, const Addresses& rows, BodyLanes& body) {
  ScatterTwist(GatherTwist(rows) + change, rows);
  body.unconstrained = body.unconstrained + change;
}

void AddImpacts(const SolveContext& context, uint32_t first_row, uint32_t end_row,
                std::byte* lanes) {
  auto* body = reinterpret_cast<BodyLanes*>(lanes);
  for (uint32_t row = first_row; row < end_row; row += kLanes, ++body) {
    AddFreeVelocity(GatherTwist(RowsFrom(context.rows.impact_velocity + row)),
                    RowsFrom(context.rows.velocity + row), *body);
  }
}

// A turn about the spin keeps the spin's energy. One that an impact has bent does not, so the spin
// is scaled back to the energy that it had along `old_axes`.
HWY_INLINE void KeepSpinEnergy(const LaneAxes& old_axes, const Lane3& spin, const Lane3& bend,
                               const Addresses& rows, BodyLanes& body) {
  const Real energy = TwiceEnergy(body.moments, Unrotate(body.axes, spin));
  const Real scale = hn::Sqrt(TwiceEnergy(body.moments, Unrotate(old_axes, spin)) / energy);
  const Mask bent = hn::And(hn::And(Uneven(body), Dot(bend, bend) > All(0)), energy > All(1e-20F));
  AddFreeVelocity({Zero3(), Select(bent, (scale - All(1)) * spin, Zero3())}, rows, body);
}

// Returns the square of half the angle.
HWY_INLINE Real Displace(const Twist& step, BodyLanes& body) {
  const Twist travel = body.travel + step;
  body.travel = {FlushedToZero(travel.linear), FlushedToZero(travel.angular)};

  // The turn by an angle 2x is (tan x, 1), normalised; tan x / x = 1 + x^2 / 3 + 2 x^4 / 15.
  const Lane3 half = All(0.5F) * step.angular;
  const Real x2 = Lesser(Dot(half, half), All(100));
  const Lane3 turn = Mad(x2, Mad(x2, All(2.0F / 15), All(1.0F / 3)), All(1)) * half;
  const LaneQuat q = LaneQuat{turn, All(1)} * body.rotation;
  const Real scale = All(1) / hn::Sqrt(Mad(q.w, q.w, Dot(q.v, q.v)));
  const Mask turned = x2 > All(0);
  body.rotation = {FlushedToZero(Select(turned, scale * q.v, body.rotation.v)),
                   FlushedToZero(Select(turned, scale * q.w, body.rotation.w))};
  return x2;
}

template <bool kImpacts>
HWY_INLINE void MoveLanes(const SolveContext& context, uint32_t row, BodyLanes& body) {
  const BodyRows& rows = context.rows;
  if (context.poses_edited) {
    body.travel = GatherTwist(RowsFrom(rows.travel + row));
    body.rotation = ToQuat(Gather(RowsFrom(rows.pose + row), offsetof(PoseRow, rotation)));
  }
  const Twist velocity = GatherTwist(RowsFrom(rows.velocity + row));
  const Twist step = {All(context.h) * velocity.linear, All(context.h) * velocity.angular};
  if constexpr (kImpacts) {
    const Twist bend = GatherTwist(RowsFrom(rows.impact_travel + row));
    const LaneAxes old_axes = body.axes;
    const Real x2 = Displace(step + bend, body);
    StorePose(rows, row, body, TurnInertia(rows, row, velocity.angular, x2, body));
    KeepSpinEnergy(old_axes, velocity.angular, bend.angular, RowsFrom(rows.velocity + row), body);
  } else {
    const Real x2 = Displace(step, body);
    StorePose(rows, row, body, TurnInertia(rows, row, velocity.angular, x2, body));
  }
}

void Move(const SolveContext& context, uint32_t first_row, uint32_t end_row, std::byte* lanes) {
  auto* body = reinterpret_cast<BodyLanes*>(lanes);
  for (uint32_t row = first_row; row < end_row; row += kLanes, ++body) {
    context.rows.impact_travel != nullptr ? MoveLanes<true>(context, row, *body)
                                          : MoveLanes<false>(context, row, *body);
  }
}

BodyKernels Table() {
  return {kLanes, sizeof(BodyLanes) / kLanes, Load, Accelerate, Move, ReadFreeVelocity, AddImpacts};
}

}  // namespace
}  // namespace taut::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace taut {

BodyKernels GetBodyKernels(SimdLevel level) { return TAUT_FOR_SIMD_LEVEL(level, Table)(); }

}  // namespace taut
#endif
