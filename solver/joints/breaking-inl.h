#if defined(TAUT_SOLVER_JOINTS_BREAKING_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TAUT_SOLVER_JOINTS_BREAKING_INL_H_
#undef TAUT_SOLVER_JOINTS_BREAKING_INL_H_
#else
#define TAUT_SOLVER_JOINTS_BREAKING_INL_H_
#endif

#include "solver/core/lane_math-inl.h"
#include "solver/joints/breaking.h"

HWY_BEFORE_NAMESPACE();
namespace taut::HWY_NAMESPACE {

// The largest share of `impulse`, up to 1, that keeps its sum with `spent` within `budget`. It is 0
// once the budget is spent.
HWY_INLINE Real AffordableShare(const Lane3& spent, const Lane3& impulse, Real budget) {
  const Real scale = All(1) / budget;
  const Lane3 s = scale * spent;
  const Lane3 p = scale * impulse;
  const Real left = All(1) - Dot(s, s);
  const Real along = Dot(s, p);
  // The positive root of |s + share p| = 1.
  const Real share = left / (along + hn::Sqrt(Mad(left, Dot(p, p), along * along)));
  return Select(left > All(kOverspend - 1), Lesser(share, All(1)), All(0));
}

}  // namespace taut::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TAUT_SOLVER_JOINTS_BREAKING_INL_H_
