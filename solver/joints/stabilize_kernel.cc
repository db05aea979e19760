// Gauss-Seidel on positions, for stabilized joints, with one joint to a lane. It moves the bodies
// and leaves their velocities alone, so however hard it pulls it cannot fling them.
#include <cstddef>
#include <type_traits>

#include "solver/core/dispatch.h"
#include "solver/rows/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solver/joints/stabilize_kernel.cc"
#include "hwy/foreach_target.h"
#include "solver/joints/joint_kernels.h"
#include "solver/joints/joint_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace taut::HWY_NAMESPACE {
namespace {

// A smaller gap is the joint's softness at work, and is what lets it come to rest.
constexpr float kLeftOpen = 5e-4F;       // m
constexpr float kAngleLeftOpen = 5e-3F;  // rad
constexpr float kMaxTurn = 0.25F;        // rad, in a round
// An error counts from this many times the above, so that the rounds end once it is nearly closed.
constexpr float kNotable = 1.02F;
// A joint under a steady load would take every round in every sub-step, so the later rounds leave
// more open. Only a hit needs them.
constexpr int kRounds = 24, kFineRounds = 4;
constexpr float kLaterLeeway = 2;

HWY_INLINE void Displace(const BodyRows& rows, const Bundle::PerLane& indices, const Twist& step,
                         Mask moved) {
  const Addresses poses = AddressesOf(rows.pose, indices.data());
  const Addresses travels = AddressesOf(rows.travel, indices.data());
  const Quad shift = Gather(poses, offsetof(PoseRow, shift));
  const Lane3 shifted =
      FlushedToZero(Select(moved, ToVector(shift) + step.linear, ToVector(shift)));
  const Quad flagged = {shifted.x, shifted.y, shifted.z, shift[3]};
  Scatter(flagged, poses, offsetof(PoseRow, shift));
  Scatter(flagged, travels, offsetof(TwistRow, linear));
  const Lane3 turn = ToVector(Gather(travels, offsetof(TwistRow, angular)));
  Scatter(ToQuad(FlushedToZero(Select(moved, turn + step.angular, turn))), travels,
          offsetof(TwistRow, angular));

  const LaneQuat old = ToQuat(Gather(poses, offsetof(PoseRow, rotation)));
  const LaneQuat q = LaneQuat{All(0.5F) * step.angular, All(1)} * old;
  const Real scale = All(1) / hn::Sqrt(Mad(q.w, q.w, Dot(q.v, q.v)));
  const Mask turned = hn::And(moved, Dot(step.angular, step.angular) > All(0));
  Scatter(ToQuad(LaneQuat{FlushedToZero(Select(turned, scale * q.v, old.v)),
                          FlushedToZero(Select(turned, scale * q.w, old.w))}),
          poses, offsetof(PoseRow, rotation));
}

// A turn moves an anchor along a curve, which the rows do not know. Adding
// mass * gap * arm to a body's moments keeps it from turning past the best angle.
HWY_INLINE Inertia Steadied(const Inertia& body, Real pull, const Lane3& arm) {
  const LaneSymmetric& i = body.inverse;
  const Real s = All(1) / Mad(pull * hn::Sqrt(Dot(arm, arm)), i.xx + i.yy + i.zz, All(1));
  return {body.inverse_mass, {s * i.xx, s * i.yy, s * i.zz, s * i.xy, s * i.xz, s * i.yz}};
}

// By lane, the errors that are left open. They are infinite where nothing is to be closed.
struct Slack {
  Real gap, lock_angle;
  Real limit_angle;  // wide, since closing a limit that a load holds open blows the joint up
};

HWY_INLINE Slack SlackOf(const SolveContext& context, const Bundle& bundle, bool tick_ends,
                         int round) {
  Real gap = All(kInfinity);
  if (tick_ends && bundle.stabilized_to_tolerance != 0) {
    gap = Select(LanesIn(bundle.stabilized_to_tolerance),
                 All(kStabilizedShare) * TolerancesOf(context, bundle), gap);
  }
  const Real angle = All(kAnglePerTolerance) * gap;
  if (bundle.stabilized == 0) return {gap, angle, angle};
  Mask asked = LanesIn(bundle.stabilized);
  if (bundle.yields) asked = hn::And(asked, LanesOf(bundle).overloaded == All(0));
  const float leeway = round < kFineRounds ? 1 : kLaterLeeway;
  return {Select(asked, Lesser(gap, All(leeway * kLeftOpen)), gap),
          Select(asked, Lesser(angle, All(leeway * kAngleLeftOpen)), angle), angle};
}

// The share of an error of that size that is to be closed.
HWY_INLINE Real ShareToClose(Real size, Real left_open, float most) {
  return Select(size > All(kNotable) * left_open, Lesser(size - left_open, All(most)) / size,
                All(0));
}

// These add to `step`, and return the lanes in which they did.
template <typename Block>
HWY_INLINE Mask Close(const LockAtom<Block>& atom, AtomKind /*kind*/, const JointPose& pose,
                      const InertiaPair& given, const Slack& slack, TwistPair& step) {
  Block rows;
  const Lane3 measured = rows.Measure(pose);
  const Lane3 error = measured + rows.Rate(step);
  const Real size = hn::Sqrt(Dot(error, error));
  const Real share = Select(atom.feel.Soft(), All(0),
                            Block::kAngular ? ShareToClose(size, slack.lock_angle, kMaxTurn)
                                            : ShareToClose(size, slack.gap, kInfinity));
  if (!Any(share > All(0))) return share > All(0);
  InertiaPair pair = given;
  if constexpr (!Block::kAngular) {
    const Real pull = size / (given.a.inverse_mass + given.b.inverse_mass);
    pair.a = Steadied(given.a, pull, pose.arm_a);
    pair.b = Steadied(given.b, pull, pose.arm_b);
  }
  const LaneSymmetric mass = Inverse(pair.Usable(rows.InverseEffectiveMass(pair), Block::kAngular));
  rows.Push(pair, mass * Select(share > All(0), hn::Neg(share) * error, Zero3()), step);
  return share > All(0);
}

HWY_INLINE Mask Close(const LimitAtom& atom, AtomKind kind, const JointPose& pose,
                      const InertiaPair& pair, const Slack& slack, TwistPair& step) {
  Row row;
  const Real value = row.Measure(kind, pose, pair, atom.shape);
  const Real error = atom.Excess(value + row.Rate(step));
  const Real left_open =
      IsLinear(kind) ? slack.limit_angle / All(kAnglePerTolerance) : slack.limit_angle;
  const Real share =
      Select(atom.feel.Soft(), All(0), ShareToClose(hn::Abs(error), left_open, kMaxTurn));
  if (!Any(share > All(0))) return share > All(0);
  const Real mass = InverseOrZero(pair.Usable(row.InverseEffectiveMass(pair), !IsLinear(kind)));
  row.Push(pair, Select(share > All(0), hn::Neg(share) * error * mass, All(0)), step);
  return share > All(0);
}

// Returns whether any lane was open.
template <bool kIsPoint>
HWY_FLATTEN bool Draw(const BodyRows& rows, const Bundle& bundle, const Slack& slack) {
  const bool limits = Any(slack.limit_angle < All(kInfinity));
  const PoseRows bodies = GatherPoses(rows, bundle);
  JointPose pose = AnchorsOf(bodies, bundle);
  if (!kIsPoint && (limits || (bundle.variant & kLocks) != kPointOnly))
    AddFrames(bodies, bundle, pose);
  if (limits) CoupleRows<kIsPoint>(bundle, pose);
  const InertiaPair& pair = LanesOf(bundle).inertia;
  TwistPair step = {{Zero3(), Zero3()}, {Zero3(), Zero3()}};
  Mask open = hn::FirstN(RealTag(), 0);
  ForEachAtom<kIsPoint>(bundle, [&](const auto& atom, AtomKind kind) HWY_ATTR {
    if constexpr (requires { Close(atom, kind, pose, pair, slack, step); }) {
      if (TraitsOf(kind).role == AtomRole::kLimit && !limits) return;
      open = hn::Or(open, Close(atom, kind, pose, pair, slack, step));
    }
  });
  open = hn::And(open, hn::FirstN(RealTag(), bundle.count));
  if (!Any(open)) return false;
  Displace(rows, bundle.a, step.a, open);
  Displace(rows, bundle.b, step.b, open);
  return true;
}

void Stabilize(const SolveContext& context, bool tick_ends, std::span<const Bundle> bundles) {
  size_t closed = 0;  // bundles in a row
  for (int round = 0; round < kRounds; ++round) {
    for (const Bundle& bundle : bundles) {
      if (closed++ == bundles.size()) return;
      if (bundle.stabilized == 0 && !(tick_ends && bundle.stabilized_to_tolerance != 0)) continue;
      const Slack slack = SlackOf(context, bundle, tick_ends, round);
      const bool open = bundle.variant == kPointOnly ? Draw<true>(context.rows, bundle, slack)
                                                     : Draw<false>(context.rows, bundle, slack);
      if (open) closed = 0;
    }
  }
}

}  // namespace
}  // namespace taut::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace taut {

StabilizeKernel GetStabilizeKernel(SimdLevel level) {
  return TAUT_FOR_SIMD_LEVEL(level, Stabilize);
}

}  // namespace taut
#endif
