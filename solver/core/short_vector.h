// Vectors of 16 bytes, for the SSE2, NEON or SIMD128 that every supported machine has. Each lane
// does plain IEEE arithmetic, so the bits are those of scalar code.
//
// g++ and Clang have such types built in. Other compilers get a struct with the same operators,
// which TAUT_PLAIN_VECTORS also chooses. It cannot have `?:`, so use Blend.
#ifndef TAUT_SOLVER_CORE_SHORT_VECTOR_H_
#define TAUT_SOLVER_CORE_SHORT_VECTOR_H_

#include <cstddef>
#include <cstdint>

#if !defined(__GNUC__) && !defined(__clang__)
#define TAUT_PLAIN_VECTORS
#endif

namespace taut {

#ifndef TAUT_PLAIN_VECTORS

using Float4 = float __attribute__((vector_size(16)));
using Int4 = int32_t __attribute__((vector_size(16)));  // also what a comparison yields
using Double2 = double __attribute__((vector_size(16)));

// The lanes with these numbers, where those of `b` count from 4.
template <int... kLanes, typename Vector>
Vector Shuffle(Vector a, Vector b) {
  return __builtin_shufflevector(a, b, kLanes...);
}

inline Float4 Blend(Int4 mask, Float4 yes, Float4 no) { return mask ? yes : no; }
inline Int4 Blend(Int4 mask, Int4 yes, Int4 no) { return mask ? yes : no; }

#else

template <typename T>
struct alignas(16) PlainVector {
  using Self = PlainVector;
  static constexpr size_t kSize = 16 / sizeof(T);

  constexpr T& operator[](size_t lane) { return lanes[lane]; }
  constexpr T operator[](size_t lane) const { return lanes[lane]; }

  template <typename Result = Self>
  static constexpr Result Each(auto of_lane) {
    Result result{};
    for (size_t i = 0; i < kSize; ++i) result[i] = of_lane(i);
    return result;
  }
  static constexpr Self All(T value) {
    return Each([&](size_t) { return value; });
  }

  // NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and operators
#define TAUT_LANEWISE(Result, sign, op)                                    \
  friend constexpr Result operator op(Self a, Self b) {                    \
    return Each<Result>([&](size_t i) { return sign(a[i] op b[i]); });     \
  }                                                                        \
  friend constexpr Result operator op(Self a, T b) { return a op All(b); } \
  friend constexpr Result operator op(T a, Self b) { return All(a) op b; }
#define TAUT_ARITHMETIC(op)  \
  TAUT_LANEWISE(Self, +, op) \
  constexpr Self& operator op##=(auto other) { return *this = *this op other; }
#define TAUT_COMPARISON(op) TAUT_LANEWISE(PlainVector<int32_t>, -int32_t, op)
  // NOLINTEND(bugprone-macro-parentheses)
  TAUT_ARITHMETIC(+)
  TAUT_ARITHMETIC(-)
  TAUT_ARITHMETIC(*)
  TAUT_ARITHMETIC(/)
  TAUT_ARITHMETIC(&)
  TAUT_ARITHMETIC(|)
  TAUT_ARITHMETIC(^)
  TAUT_ARITHMETIC(>>)
  TAUT_COMPARISON(==)
  TAUT_COMPARISON(!=)
  TAUT_COMPARISON(<)
  TAUT_COMPARISON(<=)
  TAUT_COMPARISON(>)
  TAUT_COMPARISON(>=)
#undef TAUT_ARITHMETIC
#undef TAUT_COMPARISON
#undef TAUT_LANEWISE

  constexpr Self operator-() const {
    return Each([&](size_t i) { return -lanes[i]; });
  }
  constexpr Self operator~() const { return *this ^ -1; }

  T lanes[kSize];
};

using Float4 = PlainVector<float>;
using Int4 = PlainVector<int32_t>;
using Double2 = PlainVector<double>;

template <int... kLanes, typename Vector>
Vector Shuffle(Vector a, Vector b) {
  return {(kLanes < 4 ? a : b)[kLanes % 4]...};
}

template <typename T>
PlainVector<T> Blend(Int4 mask, PlainVector<T> yes, PlainVector<T> no) {
  return PlainVector<T>::Each([&](size_t i) { return mask[i] != 0 ? yes[i] : no[i]; });
}

#endif

template <int... kLanes, typename Vector>
Vector Shuffle(Vector v) {
  return Shuffle<kLanes...>(v, v);
}

}  // namespace taut

#endif  // TAUT_SOLVER_CORE_SHORT_VECTOR_H_
