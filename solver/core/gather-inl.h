// Moves floats between records in memory and lanes, with one record to a lane.
#include <array>
#include <cstddef>
#include <cstdint>

#if defined(TAUT_SOLVER_CORE_GATHER_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TAUT_SOLVER_CORE_GATHER_INL_H_
#undef TAUT_SOLVER_CORE_GATHER_INL_H_
#else
#define TAUT_SOLVER_CORE_GATHER_INL_H_
#endif

#include "solver/core/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace taut::HWY_NAMESPACE {

// Four consecutive floats of each lane's record, and eight.
using Quad = std::array<Real, 4>;
struct Octet {
  Quad low, high;
};

// Each lane's record. Addresses are worked out where they are used: there are too many to keep in
// registers.
struct Addresses {
  HWY_INLINE float* At(size_t lane, size_t offset) const {
    const size_t index = consecutive ? lane : indices[lane];
    return reinterpret_cast<float*>(const_cast<char*>(first) + index * stride + offset);
  }

  const char* first;
  size_t stride;
  const uint32_t* indices;
  bool consecutive;
};

template <typename T>
HWY_INLINE Addresses AddressesOf(const T* records, const uint32_t* indices) {
  return {reinterpret_cast<const char*>(records), sizeof(T), indices, false};
}

template <typename T>
HWY_INLINE Addresses RowsFrom(const T* first) {
  return {reinterpret_cast<const char*>(first), sizeof(T), nullptr, true};
}

#if HWY_TARGET == HWY_SCALAR

HWY_INLINE Quad Gather(const Addresses& records, size_t offset) {
  const float* floats = records.At(0, offset);
  return {All(floats[0]), All(floats[1]), All(floats[2]), All(floats[3])};
}

HWY_INLINE void Scatter(const Quad& quad, const Addresses& records, size_t offset) {
  for (size_t i = 0; i < 4; ++i) hn::StoreU(quad[i], RealTag(), records.At(0, offset) + i);
}

#else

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

// A vector of kPiece floats from each of the records `lane`, `lane` + 4, and so on.
template <size_t kPiece, typename Tag>
HWY_INLINE hn::Vec<Tag> LoadPieces(Tag d, const Addresses& records, size_t lane, size_t offset) {
  if constexpr (hn::MaxLanes(Tag()) == kPiece) {
    return hn::LoadU(d, records.At(lane, offset));
  } else {
    const hn::Half<Tag> half;
    const size_t upper = lane + 2 * hn::MaxLanes(d) / kPiece;
    return hn::Combine(d, LoadPieces<kPiece>(half, records, upper, offset),
                       LoadPieces<kPiece>(half, records, lane, offset));
  }
}

template <size_t kPiece, typename Tag>
HWY_INLINE void StorePieces(hn::Vec<Tag> pieces, Tag d, const Addresses& records, size_t lane,
                            size_t offset) {
  if constexpr (hn::MaxLanes(Tag()) == kPiece) {
    hn::StoreU(pieces, d, records.At(lane, offset));
  } else {
    const hn::Half<Tag> half;
    const size_t upper = lane + 2 * hn::MaxLanes(d) / kPiece;
    StorePieces<kPiece>(hn::LowerHalf(half, pieces), half, records, lane, offset);
    StorePieces<kPiece>(hn::UpperHalf(half, pieces), half, records, upper, offset);
  }
}

template <size_t kPiece>
HWY_INLINE Quad LoadTransposed(const Addresses& records, size_t lane, size_t offset) {
  return Transposed({LoadPieces<kPiece>(RealTag(), records, lane, offset),
                     LoadPieces<kPiece>(RealTag(), records, lane + 1, offset),
                     LoadPieces<kPiece>(RealTag(), records, lane + 2, offset),
                     LoadPieces<kPiece>(RealTag(), records, lane + 3, offset)});
}

template <size_t kPiece>
HWY_INLINE void StoreTransposed(const Quad& quad, const Addresses& records, size_t lane,
                                size_t offset) {
  const Quad rows = Transposed(quad);
  StorePieces<kPiece>(rows[0], RealTag(), records, lane, offset);
  StorePieces<kPiece>(rows[1], RealTag(), records, lane + 1, offset);
  StorePieces<kPiece>(rows[2], RealTag(), records, lane + 2, offset);
  StorePieces<kPiece>(rows[3], RealTag(), records, lane + 3, offset);
}

HWY_INLINE Quad Gather(const Addresses& records, size_t offset) {
  return LoadTransposed<4>(records, 0, offset);
}

// The records must not be constants.
HWY_INLINE void Scatter(const Quad& quad, const Addresses& records, size_t offset) {
  StoreTransposed<4>(quad, records, 0, offset);
}

#endif

#if HWY_TARGET == HWY_AVX3

// Of the eight blocks of two vectors, those with the given numbers.
template <int kFirst, int kSecond, int kThird, int kFourth>
HWY_INLINE Quad PickBlocks(const Quad& a, const Quad& b) {
  const __m512i halves =
      _mm512_setr_epi64(2 * kFirst, 2 * kFirst + 1, 2 * kSecond, 2 * kSecond + 1, 2 * kThird,
                        2 * kThird + 1, 2 * kFourth, 2 * kFourth + 1);
  const auto pick = [&](size_t i) HWY_ATTR {
    return Real{_mm512_castpd_ps(
        _mm512_permutex2var_pd(_mm512_castps_pd(a[i].raw), halves, _mm512_castps_pd(b[i].raw)))};
  };
  return {pick(0), pick(1), pick(2), pick(3)};
}

// Sixteen lanes move eight floats at a time, which halves the loads and stores. Each vector then
// has the blocks (low, high, low, high) of eight lanes, and one more shuffle sorts them.
HWY_INLINE Octet GatherEight(const Addresses& records, size_t offset = 0) {
  const Quad first = LoadTransposed<8>(records, 0, offset);
  const Quad second = LoadTransposed<8>(records, 8, offset);
  return {PickBlocks<0, 2, 4, 6>(first, second), PickBlocks<1, 3, 5, 7>(first, second)};
}

HWY_INLINE void ScatterEight(const Octet& octet, const Addresses& records) {
  StoreTransposed<8>(PickBlocks<0, 4, 1, 5>(octet.low, octet.high), records, 0, 0);
  StoreTransposed<8>(PickBlocks<2, 6, 3, 7>(octet.low, octet.high), records, 8, 0);
}

#else

HWY_INLINE Octet GatherEight(const Addresses& records, size_t offset = 0) {
  return {Gather(records, offset), Gather(records, offset + 4 * sizeof(float))};
}

HWY_INLINE void ScatterEight(const Octet& octet, const Addresses& records) {
  Scatter(octet.low, records, 0);
  Scatter(octet.high, records, 4 * sizeof(float));
}

#endif

}  // namespace taut::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TAUT_SOLVER_CORE_GATHER_INL_H_
