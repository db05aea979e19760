// One float per lane, where a lane is one body or one constraint. Only operations that give the
// same bits on every instruction set are offered, and none of them mixes lanes.
//
// Like every -inl.h file, this is compiled once per instruction set, in a namespace of its own.
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

#if defined(TAUT_SOLVER_SIMD_LANES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TAUT_SOLVER_SIMD_LANES_INL_H_
#undef TAUT_SOLVER_SIMD_LANES_INL_H_
#else
#define TAUT_SOLVER_SIMD_LANES_INL_H_
#endif

#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace taut::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// AVX-512 also gets eight lanes: sixteen would leave more of them empty, and double the gathers.
using RealTag = hn::CappedTag<float, 8>;
using Real = hn::Vec<RealTag>;
using Mask = hn::Mask<RealTag>;
inline constexpr size_t kLanes = hn::MaxLanes(RealTag());

HWY_INLINE Real All(float x) { return hn::Set(RealTag(), x); }
HWY_INLINE Real Select(Mask mask, Real yes, Real no) { return hn::IfThenElse(mask, yes, no); }
HWY_INLINE bool Any(Mask mask) { return !hn::AllFalse(RealTag(), mask); }

// a * b + c and c - a * b, rounded once. Highway's own fallback would round twice.
#if HWY_TARGET == HWY_SCALAR
HWY_INLINE Real Mad(Real a, Real b, Real c) { return All(std::fma(a.raw, b.raw, c.raw)); }
HWY_INLINE Real Nmad(Real a, Real b, Real c) { return All(std::fma(-a.raw, b.raw, c.raw)); }
#else
HWY_INLINE Real Mad(Real a, Real b, Real c) { return hn::MulAdd(a, b, c); }
HWY_INLINE Real Nmad(Real a, Real b, Real c) { return hn::NegMulAdd(a, b, c); }
#endif

// The second argument wins a tie or a NaN, which only x86's instructions promise.
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
HWY_INLINE Real Lesser(Real a, Real b) { return hn::Min(a, b); }
HWY_INLINE Real Greater(Real a, Real b) { return hn::Max(a, b); }
#else
HWY_INLINE Real Lesser(Real a, Real b) { return Select(a < b, a, b); }
HWY_INLINE Real Greater(Real a, Real b) { return Select(a > b, a, b); }
#endif

// Zero for an empty lane or an immovable body.
HWY_INLINE Real InverseOrZero(Real x) { return Select(x > All(0), All(1) / x, All(0)); }

// For what goes back into the state. A bundle may add a zero to a lane that another packing would
// have left alone, which can change only the sign of a zero; this erases that sign. It also keeps
// decaying values from becoming denormal, which is slow.
HWY_INLINE Real Cleaned(Real x) { return Select(hn::Abs(x) < All(1e-15F), All(0), x); }

// The same, and zero for an infinity or a NaN, whose bits differ between CPUs.
HWY_INLINE Real Settled(Real x) { return Select(hn::Abs(x) < All(3e38F), Cleaned(x), All(0)); }

using LaneValues = std::array<float, kLanes>;
HWY_INLINE Real Fill(const LaneValues& values) { return hn::LoadU(RealTag(), values.data()); }
HWY_INLINE LaneValues Spill(Real x) {
  LaneValues values;
  hn::StoreU(x, RealTag(), values.data());
  return values;
}

// Four consecutive floats of each lane's record.
using Quad = std::array<Real, 4>;
using Addresses = std::array<const void*, kLanes>;

template <typename T>
HWY_INLINE Addresses AddressesOf(const T* records, const uint32_t* indices) {
  Addresses addresses;
  for (size_t lane = 0; lane < kLanes; ++lane) addresses[lane] = records + indices[lane];
  return addresses;
}

HWY_INLINE const float* FloatsAt(const void* record, size_t offset) {
  return reinterpret_cast<const float*>(static_cast<const char*>(record) + offset);
}

#if HWY_TARGET == HWY_SCALAR

HWY_INLINE Quad Gather(const Addresses& records, size_t offset) {
  const float* floats = FloatsAt(records[0], offset);
  return {hn::LoadU(RealTag(), floats), hn::LoadU(RealTag(), floats + 1),
          hn::LoadU(RealTag(), floats + 2), hn::LoadU(RealTag(), floats + 3)};
}

HWY_INLINE void Scatter(const Quad& quad, const Addresses& records, size_t offset) {
  auto* floats = const_cast<float*>(FloatsAt(records[0], offset));
  for (size_t i = 0; i < 4; ++i) hn::StoreU(quad[i], RealTag(), floats + i);
}

#else

using BlockTag = hn::Full128<float>;

// Transposes 4 x 4 floats within each 128-bit block.
HWY_INLINE Quad Transposed(const Quad& rows) {
  const RealTag d;
  const hn::Repartition<double, RealTag> pairs;
  const auto low01 = hn::BitCast(pairs, hn::InterleaveLower(d, rows[0], rows[1]));
  const auto high01 = hn::BitCast(pairs, hn::InterleaveUpper(d, rows[0], rows[1]));
  const auto low23 = hn::BitCast(pairs, hn::InterleaveLower(d, rows[2], rows[3]));
  const auto high23 = hn::BitCast(pairs, hn::InterleaveUpper(d, rows[2], rows[3]));
  return {hn::BitCast(d, hn::InterleaveLower(pairs, low01, low23)),
          hn::BitCast(d, hn::InterleaveUpper(pairs, low01, low23)),
          hn::BitCast(d, hn::InterleaveLower(pairs, high01, high23)),
          hn::BitCast(d, hn::InterleaveUpper(pairs, high01, high23))};
}

// Row i holds the records i and, with eight lanes, i + 4.
HWY_INLINE Real LoadRow(const Addresses& records, size_t row, size_t offset) {
  const auto low = hn::LoadU(BlockTag(), FloatsAt(records[row], offset));
#if HWY_TARGET == HWY_NEON
  return low;
#else
  return hn::Combine(RealTag(), hn::LoadU(BlockTag(), FloatsAt(records[row + 4], offset)), low);
#endif
}

HWY_INLINE void StoreRow(Real values, const Addresses& records, size_t row, size_t offset) {
  auto* low = const_cast<float*>(FloatsAt(records[row], offset));
#if HWY_TARGET == HWY_NEON
  hn::StoreU(values, BlockTag(), low);
#else
  auto* high = const_cast<float*>(FloatsAt(records[row + 4], offset));
  hn::StoreU(hn::LowerHalf(BlockTag(), values), BlockTag(), low);
  hn::StoreU(hn::UpperHalf(BlockTag(), values), BlockTag(), high);
#endif
}

HWY_INLINE Quad Gather(const Addresses& records, size_t offset) {
  return Transposed({LoadRow(records, 0, offset), LoadRow(records, 1, offset),
                     LoadRow(records, 2, offset), LoadRow(records, 3, offset)});
}

// The records must not be constants.
HWY_INLINE void Scatter(const Quad& quad, const Addresses& records, size_t offset) {
  const Quad rows = Transposed(quad);
  StoreRow(rows[0], records, 0, offset);
  StoreRow(rows[1], records, 1, offset);
  StoreRow(rows[2], records, 2, offset);
  StoreRow(rows[3], records, 3, offset);
}

#endif

}  // namespace taut::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TAUT_SOLVER_SIMD_LANES_INL_H_
