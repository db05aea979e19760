// Finds the joints that a tolerance should look at, as a tick ends. This runs on every joint in
// every tick, so it is only a sieve: solver/quality judges what it lets through.
#include <vector>

#if defined(TAUT_SOLVER_JOINTS_INSPECTION_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TAUT_SOLVER_JOINTS_INSPECTION_INL_H_
#undef TAUT_SOLVER_JOINTS_INSPECTION_INL_H_
#else
#define TAUT_SOLVER_JOINTS_INSPECTION_INL_H_
#endif

#include "solver/joints/joint_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace taut::HWY_NAMESPACE {

// Squares, each of a length and then of an angle.
struct JointErrors {
  HWY_INLINE static void Add(AtomKind kind, Mask counts, Real squared, std::array<Real, 2>& sums) {
    sums[IsLinear(kind) ? 0 : 1] += Select(counts, squared, All(0));
  }

  template <typename Block>
  HWY_INLINE void Add(const LockAtom<Block>& atom, AtomKind kind, const JointPose& pose) {
    Block rows;
    const Lane3 error = rows.Measure(pose);
    Add(kind, hn::Not(atom.feel.Soft()), Dot(error, error), rigid);
  }
  HWY_INLINE void Add(const LimitAtom& atom, AtomKind kind, const JointPose& /*pose*/) {
    const Real error = atom.Excess(atom.value);
    Add(kind, hn::Not(atom.feel.Soft()), error * error, rigid);
  }
  HWY_INLINE void Add(const auto& drive, AtomKind kind, const JointPose& /*pose*/) {
    const Lane3 error = (All(1) / drive.feel.bias_rate) * AsRows(drive.bias);
    Add(kind, drive.feel.Paced(), Dot(error, error), servos);
  }

  std::array<Real, 2> rigid;
  std::array<Real, 2> servos;  // with no feel; they give way as rigid rows do
};

// The square of the distance at which the joint's force would have its torque.
HWY_INLINE Real SquaredLever(const Bundle& bundle) {
  constexpr float kLongest = 20;  // m
  const Reaction load = SumOfReactions<false>(bundle);
  const Lane3 torque = AddCross(load.torque_b, load.force, LanesOf(bundle).arm_b);
  return Lesser(Dot(torque, torque) / (Dot(load.force, load.force) + All(1e-20F)),
                All(kLongest * kLongest));
}

HWY_INLINE Mask SpinsFast(const SolveContext& context, const Bundle& bundle) {
  const TwistPair v = GatherVelocities(context.rows, bundle);
  const float notable = kLossyTurn * context.inverse_h / static_cast<float>(context.substep_factor);
  return Greater(Dot(v.a.angular, v.a.angular), Dot(v.b.angular, v.b.angular)) >
         All(notable * notable);
}

template <bool kIsPoint>
HWY_FLATTEN void InspectBundle(const SolveContext& context, const Bundle& bundle,
                               std::vector<Suspect>& suspects) {
  const auto squared = [](Real x) HWY_ATTR { return x * x; };
  const JointPose pose = PoseOf<kIsPoint>(GatherPoses(context.rows, bundle), bundle);
  JointErrors errors = {{All(0), All(0)}, {All(0), All(0)}};
  ForEachAtom<kIsPoint>(
      bundle, [&](const auto& atom, AtomKind kind) HWY_ATTR { errors.Add(atom, kind, pose); });

  // A load would open the joint this many times as far at the world's own sub-step.
  const Real growth =
      squared(All(static_cast<float>(context.substep_factor * context.substep_factor)));
  const Real tolerance = TolerancesOf(context, bundle);
  const Real leeway = Greater(All(1 / WorldSettings{}.tolerance) * tolerance, All(1));
  const Real arm =
      squared(leeway) * Greater(Dot(pose.arm_a, pose.arm_a), Dot(pose.arm_b, pose.arm_b));
  const Real gap = growth * (errors.rigid[0] + errors.servos[0]);
  Mask notable = gap > Lesser(squared(All(kLoadShare) * tolerance),
                              Greater(All(kGapPerArm * kGapPerArm) * arm,
                                      squared(All(kLeastGapShare) * tolerance)));
  Mask strained = SpinsFast(context, bundle);
  if constexpr (!kIsPoint) {
    const Real angle = growth * (errors.rigid[1] + errors.servos[1]);
    notable = hn::Or(notable, angle > squared(All(kLoadShare * kAnglePerTolerance) * tolerance));
    strained =
        hn::Or(strained, angle * SquaredLever(bundle) > squared(All(kBendShare) * tolerance));
  }
  // The limbs of a rig that is stabilized are only tumbling, unless they are welded.
  if (bundle.stabilized_to_tolerance != 0 &&
      (bundle.variant & SignatureOf(AtomKind::kAngleLock)) == 0) {
    strained = hn::AndNot(LanesIn(bundle.stabilized_to_tolerance), strained);
  }
  notable = hn::Or(notable, strained);
  if (!Any(notable)) return;

  const LaneValues tolerances = Spill(Select(notable, tolerance, All(kInfinity)));
  const LaneValues gaps = Spill(hn::Sqrt(errors.rigid[0]));
  const LaneValues angles = Spill(hn::Sqrt(errors.rigid[1]));
  for (uint32_t lane = 0; lane < bundle.count; ++lane) {
    if (tolerances[lane] == kInfinity) continue;
    suspects.push_back({LinkKind::kJoint, bundle.items[lane], context.rows.slots[bundle.a[lane]],
                        context.rows.slots[bundle.b[lane]], tolerances[lane], gaps[lane],
                        angles[lane]});
  }
}

inline void InspectJoints(const SolveContext& context, std::span<const Bundle> bundles,
                          std::vector<Suspect>& suspects) {
  for (const Bundle& bundle : bundles) {
    if (context.settings.joint_tolerance == kInfinity && !bundle.own_tolerances) continue;
    bundle.variant == kPointOnly ? InspectBundle<true>(context, bundle, suspects)
                                 : InspectBundle<false>(context, bundle, suspects);
  }
}

}  // namespace taut::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TAUT_SOLVER_JOINTS_INSPECTION_INL_H_
