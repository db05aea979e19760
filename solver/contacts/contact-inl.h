// A contact manifold as a constraint.
//
// All its rows act through the motion of B relative to A at the middle of the points. Along the
// axes n, t1 and t2, that motion has two halves:
//   press = (v.n, w.t1, w.t2)   a point approaches at press . (1, lever1, lever2)
//   slip  = (v.t1, v.t2, w.n)   friction opposes this
// The rows are solved on those six numbers, so the bodies are read once and pushed once, however
// many points there are.
#include <array>
#include <cstdint>

#if defined(TAUT_SOLVER_CONTACTS_CONTACT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TAUT_SOLVER_CONTACTS_CONTACT_INL_H_
#undef TAUT_SOLVER_CONTACTS_CONTACT_INL_H_
#else
#define TAUT_SOLVER_CONTACTS_CONTACT_INL_H_
#endif

#include "solver/rows/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace taut::HWY_NAMESPACE {

// A motion, or an impulse, in the two halves.
struct Split {
  Lane3 press, slip;
};

struct ContactPoint {
  HWY_INLINE Mask IsUsed() const { return start_separation != All(Manifold::kUnused); }
  HWY_INLINE Real Along(const Lane3& press) const {
    return Mad(lever2, press.z, Mad(lever1, press.y, press.x));
  }
  HWY_INLINE Lane3 AddImpulse(Real amount, const Lane3& press) const {
    return {press.x + amount, Mad(amount, lever1, press.y), Mad(amount, lever2, press.z)};
  }

  // In a tall stack the sweeps lag behind the load, and a push that comes late feeds the sway. So
  // the biased pass corrects the overlap that the point is heading for, not the one that it has.
  // Travel through the air does not count, or a landing would hop.
  HWY_INLINE void MoveTo(Real next) {
    constexpr float kLead = 2;  // sub-steps; from about 3, a lone contact would ring
    heading = Mad(All(kLead), Lesser(next, All(0)) - Lesser(separation, All(0)), next);
    separation = next;
  }

  Real lever1, lever2;
  Real distance;  // from the middle
  Real mass;
  Lane3 response;  // of the press, to a unit impulse here
  Real start_separation, separation, heading, impulse;
};

// Points come in pairs that lie opposite each other, and each pair is solved as one. So a box that
// lands flat is stopped in one pass, where a point at a time would leave it rocking.
struct PointPair {
  HWY_INLINE void Couple(const ContactPoint& first, const ContactPoint& second) {
    const Real shared = first.Along(second.response);
    first_by_second = first.mass * shared;
    second_by_first = second.mass * shared;
    // The floor is for points so close together that they act as one.
    gain = All(1) / Greater(Nmad(first_by_second, second_by_first, All(1)), All(0.25F));
  }

  // From the changes that each point would want alone. For two rows that only push, clamping the
  // first of the linear system's answer and then relaxing each row once gives the exact solution.
  HWY_INLINE std::array<Real, 2> Solve(Real first, Real second, Real first_impulse,
                                       Real second_impulse) const {
    const Real guess = Greater(gain * Nmad(first_by_second, second, first), hn::Neg(first_impulse));
    const Real change = Greater(Nmad(second_by_first, guess, second), hn::Neg(second_impulse));
    return {Greater(Nmad(first_by_second, change, first), hn::Neg(first_impulse)), change};
  }

  Real first_by_second, second_by_first, gain;
};

// With kTwoBodies false, A is not dynamic: its surface moves at a steady speed, or not at all.
template <bool kTwoBodies>
struct Contact {
  struct Bodies {
    Twist a, b;
  };

  HWY_INLINE Split Relative(const Bodies& bodies) const {
    const Lane3 at_a = kTwoBodies ? VelocityAt(bodies.a, arm_a) : bodies.a.linear;
    const Lane3 v = VelocityAt(bodies.b, arm_b) - at_a;
    const Lane3 w = bodies.b.angular - bodies.a.angular;
    return {{Dot(v, normal), Dot(w, tangent1), Dot(w, tangent2)},
            {Dot(v, tangent1), Dot(v, tangent2), Dot(w, normal)}};
  }

  HWY_INLINE void Apply(const Lane3& force, const Lane3& torque, Bodies& bodies) const {
    if constexpr (kTwoBodies) PushA(a, force, AddCross(torque, arm_a, force), bodies.a);
    PushB(b, force, AddCross(torque, arm_b, force), bodies.b);
  }

  HWY_INLINE void Apply(const Lane3& press, Bodies& bodies) const {
    Apply(press.x * normal, Mad(press.z, tangent2, press.y * tangent1), bodies);
  }

  HWY_INLINE void Apply(const Split& impulse, Bodies& bodies) const {
    const auto& [press, slip] = impulse;
    Apply(Mad(slip.y, tangent2, Mad(slip.x, tangent1, press.x * normal)),
          Mad(slip.z, normal, Mad(press.z, tangent2, press.y * tangent1)), bodies);
  }

  // The sum of its impulses.
  HWY_INLINE Reaction ReactionOf(uint32_t count) const {
    Lane3 press = Zero3();
    for (uint32_t i = 0; i < count; ++i) press = points[i].AddImpulse(points[i].impulse, press);
    const Lane3& slip = friction_impulse;
    const Lane3 force = Mad(slip.y, tangent2, Mad(slip.x, tangent1, press.x * normal));
    const Lane3 torque = Mad(slip.z, normal, Mad(press.z, tangent2, press.y * tangent1));
    return {force, AddCross(torque, arm_a, force), AddCross(torque, arm_b, force)};
  }
  HWY_INLINE void Apply(const Reaction& impulse, Bodies& bodies) const {
    if constexpr (kTwoBodies) PushA(a, impulse.force, impulse.torque_a, bodies.a);
    PushB(b, impulse.force, impulse.torque_b, bodies.b);
  }

  // How a unit force along `direction` turns the bodies.
  struct Lever {
    Lane3 arm_a, arm_b;    // the torques
    Lane3 turn_a, turn_b;  // what they do to each body
    Lane3 turn;            // and to B relative to A
  };

  HWY_INLINE Lever LeverAlong(const Lane3& direction) const {
    Lever lever;
    lever.arm_b = Cross(arm_b, direction);
    lever.turn = lever.turn_b = b.inverse * lever.arm_b;
    if constexpr (kTwoBodies) {
      lever.arm_a = Cross(arm_a, direction);
      lever.turn_a = a.inverse * lever.arm_a;
      lever.turn = lever.turn_a + lever.turn_b;
    }
    return lever;
  }

  HWY_INLINE static Real Coupling(const Lever& first, const Lever& second) {
    const Real through_b = Dot(first.arm_b, second.turn_b);
    if constexpr (kTwoBodies) return through_b + Dot(first.arm_a, second.turn_a);
    return through_b;
  }

  // Fills in the blocks of J M^-1 J^T.
  HWY_INLINE void ComputeMasses(uint32_t count) {
    const Real linear = kTwoBodies ? a.inverse_mass + b.inverse_mass : b.inverse_mass;
    const LaneSymmetric angular = kTwoBodies ? a.inverse + b.inverse : b.inverse;
    const Lever n = LeverAlong(normal);
    const Lever t1 = LeverAlong(tangent1);
    const Lever t2 = LeverAlong(tangent2);
    const Lane3 roll1 = angular * tangent1;
    const Lane3 roll2 = angular * tangent2;

    const LaneSymmetric press = {.xx = linear + Coupling(n, n),
                                 .yy = Dot(tangent1, roll1),
                                 .zz = Dot(tangent2, roll2),
                                 .xy = Dot(tangent1, n.turn),
                                 .xz = Dot(tangent2, n.turn),
                                 .yz = Dot(tangent1, roll2)};
    for (uint32_t i = 0; i < count; ++i) {
      ContactPoint& point = points[i];
      const LaneAxes columns = Columns(press);
      point.response = Mad(point.lever2, columns.z, Mad(point.lever1, columns.y, columns.x));
      point.mass = Select(point.IsUsed(), InverseOrZero(point.Along(point.response)), All(0));
      point.distance = hn::Sqrt(Mad(point.lever1, point.lever1, point.lever2 * point.lever2));
    }

    for (uint32_t i = 0; i + 1 < count; i += 2) pairs[i / 2].Couple(points[i], points[i + 1]);

    slip_by_press = {{Coupling(t1, n), Coupling(t2, n), Dot(normal, n.turn)},
                     {Dot(tangent1, t1.turn), Dot(tangent1, t2.turn), Dot(normal, roll1)},
                     {Dot(tangent2, t1.turn), Dot(tangent2, t2.turn), Dot(normal, roll2)}};
    twist_mass = InverseOrZero(Dot(normal, angular * normal));
    slide1_by_twist = Dot(normal, t1.turn);
    slide2_by_twist = Dot(normal, t2.turn);

    // One mass for both directions, from the larger eigenvalue. The exact 2 x 2 inverse would turn
    // the friction of a sliding body away from the direction opposite to its velocity.
    const Real k11 = Coupling(t1, t1);
    const Real k22 = Coupling(t2, t2);
    const Real mean = Mad(All(0.5F), k11 + k22, linear);
    const Real scale = InverseOrZero(mean);
    const Real spread = All(0.5F) * (k11 - k22) * scale;
    const Real k12 = Coupling(t1, t2) * scale;
    slide_mass = scale / (All(1) + hn::Sqrt(Mad(spread, spread, k12 * k12)));
  }

  // Coulomb's law, for sliding and twisting together (Howe and Cutkosky 1996). With the points at a
  // mean distance r from the middle, the impulse (x, y, twist / r) lies within a ball of radius
  // `limit`, and on its surface it opposes the slip (v1, v2, r w).
  HWY_INLINE Lane3 SolveFriction(const Lane3& slip, Real load, Real twist_load) {
    const Lane3 old = friction_impulse;
    const Real limit = friction * load;
    const Mask twists = hn::And(twist_load > All(1e-6F) * load, twist_mass > All(0));
    const Real inverse_radius = Select(twists, load / twist_load, All(0));

    const Real twist = Select(twists, Nmad(twist_mass, slip.z, old.z), All(0));
    const Lane3 stuck = {Nmad(slide_mass, Mad(slide1_by_twist, twist - old.z, slip.x), old.x),
                         Nmad(slide_mass, Mad(slide2_by_twist, twist - old.z, slip.y), old.y),
                         twist};
    const Lane3 scaled = {stuck.x, stuck.y, twist * inverse_radius};
    const Mask holds = limit > All(0);
    const Mask slips = hn::And(holds, Dot(scaled, scaled) > limit * limit);
    friction_impulse = Select(holds, stuck, Zero3());
    if (!Any(slips)) return friction_impulse - old;

    // One mass for all three, or the answer would not oppose the slip.
    const Real radius = Select(twists, twist_load / load, All(0));
    const Real mass = Select(
        twists, Lesser(twist_mass * inverse_radius * inverse_radius, slide_mass), slide_mass);
    const Lane3 pull =
        Nmad(mass, {slip.x, slip.y, radius * slip.z}, {old.x, old.y, old.z * inverse_radius});
    const Lane3 held = Lesser(limit / hn::Sqrt(Dot(pull, pull)), All(1)) * pull;
    friction_impulse = Select(slips, {held.x, held.y, radius * held.z}, friction_impulse);
    return friction_impulse - old;
  }

  // Friction stays out of the biased pass. There it would turn the push-out into a sideways force,
  // and walls of boxes would sway ever wider. `drift` is a slip that it lets be.
  template <bool kBiased>
  HWY_INLINE void Solve(const RowSolver<kBiased>& solver, uint32_t count, bool bounces,
                        const Lane3& drift, Bodies& bodies) {
    const Split velocity = Relative(bodies);
    Lane3 press = velocity.press;
    Lane3 pushed = Zero3();
    Real load = All(0);
    Real twist_load = All(0);
    const auto wanted = [&](const ContactPoint& point) HWY_ATTR {
      const Real gap = kBiased && kTwoBodies ? point.heading : point.separation;
      const Real speed = point.Along(press);
      Real change = solver.Wanted(point.mass, speed, gap, point.impulse);
      if constexpr (!kTwoBodies) change = Lesser(change, max_impulse - point.impulse);
      if (kBiased || !bounces) return change;
      // An impact is about to happen here, and must find the speed still there.
      return Select(hn::And(point.impulse == All(0), speed < hn::Neg(bounce_speed)), All(0),
                    change);
    };
    const auto push = [&](ContactPoint& point, Real change) HWY_ATTR {
      point.impulse += change;
      press = Mad(change, point.response, press);
      pushed = point.AddImpulse(change, pushed);
      load += point.impulse;
      twist_load = Mad(point.impulse, point.distance, twist_load);
    };
    for (uint32_t i = 0; i < count; i += 2) {
      ContactPoint& first = points[i];
      if (i + 1 == count) {
        push(first, Greater(wanted(first), hn::Neg(first.impulse)));
        continue;
      }
      ContactPoint& second = points[i + 1];
      const auto changes =
          pairs[i / 2].Solve(wanted(first), wanted(second), first.impulse, second.impulse);
      push(first, changes[0]);
      push(second, changes[1]);
    }

    if constexpr (kBiased) return Apply(pushed, bodies);
    const Lane3 slip = (velocity.slip - drift) + Rotate(slip_by_press, pushed);
    Apply(Split{pushed, SolveFriction(slip, load, twist_load)}, bodies);
  }

  Lane3 normal, tangent1, tangent2, arm_b;
  Inertia b;
  LaneAxes slip_by_press;
  Real friction, slide_mass, twist_mass, slide1_by_twist, slide2_by_twist;
  Lane3 friction_impulse;
  Lane3 arm_a;
  union {
    Inertia a;      // with two bodies
    Twist surface;  // with one: A's velocity at the middle of the points
  };
  Real belt1, belt2;  // as in BeltSlipOf; set only if the bundle has belts
  Real bounce_speed;  // below which it surely does not bounce
  Real firm_depth;    // with one body; as in Softness
  Real max_impulse;   // likewise; see islands/crush_limits.h
  std::array<PointPair, kMaxManifoldPoints / 2> pairs;
  std::array<ContactPoint, kMaxManifoldPoints> points;
};

}  // namespace taut::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TAUT_SOLVER_CONTACTS_CONTACT_INL_H_
