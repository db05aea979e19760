// One float per lane, where a lane is one body or one constraint. Only operations that give the
// same bits on every instruction set are offered, and none of them mixes lanes.
//
// Like every -inl.h file, this is compiled once per instruction set, in a namespace of its own.
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

#if defined(TAUT_SOLVER_CORE_LANES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TAUT_SOLVER_CORE_LANES_INL_H_
#undef TAUT_SOLVER_CORE_LANES_INL_H_
#else
#define TAUT_SOLVER_CORE_LANES_INL_H_
#endif

#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace taut::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using RealTag = hn::ScalableTag<float>;
using Real = hn::Vec<RealTag>;
using Mask = hn::Mask<RealTag>;
inline constexpr size_t kLanes = hn::MaxLanes(RealTag());

HWY_INLINE Real All(float x) { return hn::Set(RealTag(), x); }
HWY_INLINE Real Select(Mask mask, Real yes, Real no) { return hn::IfThenElse(mask, yes, no); }
HWY_INLINE bool Any(Mask mask) { return !hn::AllFalse(RealTag(), mask); }

// a * b + c and c - a * b. They round twice: WebAssembly and older CPUs cannot fuse them.
HWY_INLINE Real Mad(Real a, Real b, Real c) { return a * b + c; }
HWY_INLINE Real Nmad(Real a, Real b, Real c) { return c - a * b; }

// The second argument wins a tie or a NaN, which Arm's instructions do not promise.
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
HWY_INLINE Real Lesser(Real a, Real b) { return hn::Min(a, b); }
HWY_INLINE Real Greater(Real a, Real b) { return hn::Max(a, b); }
#elif HWY_TARGET == HWY_WASM
HWY_INLINE Real Lesser(Real a, Real b) { return Real{wasm_f32x4_pmin(b.raw, a.raw)}; }
HWY_INLINE Real Greater(Real a, Real b) { return Real{wasm_f32x4_pmax(b.raw, a.raw)}; }
#else
HWY_INLINE Real Lesser(Real a, Real b) { return Select(a < b, a, b); }
HWY_INLINE Real Greater(Real a, Real b) { return Select(a > b, a, b); }
#endif

// Zero for an empty lane or an immovable body.
HWY_INLINE Real InverseOrZero(Real x) { return Select(x > All(0), All(1) / x, All(0)); }

// For what goes back into the state. A bundle may add a zero to a lane that another packing would
// have left alone, which can change only the sign of a zero; this erases that sign. It also keeps
// decaying values from becoming denormal, which is slow.
HWY_INLINE Real FlushedToZero(Real x) { return Select(hn::Abs(x) < All(1e-15F), All(0), x); }

// The same, and zero for an infinity or a NaN, whose bits differ between CPUs.
HWY_INLINE Real FiniteOrZero(Real x) {
  return Select(hn::Abs(x) < All(3e38F), FlushedToZero(x), All(0));
}

using LaneValues = std::array<float, kLanes>;
HWY_INLINE Real Fill(const LaneValues& values) { return hn::LoadU(RealTag(), values.data()); }
HWY_INLINE LaneValues Spill(Real x) {
  LaneValues values;
  hn::StoreU(x, RealTag(), values.data());
  return values;
}

}  // namespace taut::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TAUT_SOLVER_CORE_LANES_INL_H_
